// A small MCP server of read-only look-ups: rounded figures for the eight planets.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const PLANETS = [
  { name: 'Mercury', equatorialDiameterKm: 4879, massKg: 3.3e23, distanceFromSunKm: 57.9e6, orbitDays: 88 },
  { name: 'Venus', equatorialDiameterKm: 12104, massKg: 4.87e24, distanceFromSunKm: 108.2e6, orbitDays: 225 },
  { name: 'Earth', equatorialDiameterKm: 12756, massKg: 5.97e24, distanceFromSunKm: 149.6e6, orbitDays: 365 },
  { name: 'Mars', equatorialDiameterKm: 6792, massKg: 6.42e23, distanceFromSunKm: 228e6, orbitDays: 687 },
  {
    name: 'Jupiter',
    equatorialDiameterKm: 142984,
    massKg: 1.9e27,
    distanceFromSunKm: 778e6,
    orbitDays: 4333,
  },
  {
    name: 'Saturn',
    equatorialDiameterKm: 120536,
    massKg: 5.68e26,
    distanceFromSunKm: 1.43e9,
    orbitDays: 10760,
  },
  {
    name: 'Uranus',
    equatorialDiameterKm: 51118,
    massKg: 8.68e25,
    distanceFromSunKm: 2.87e9,
    orbitDays: 30690,
  },
  {
    name: 'Neptune',
    equatorialDiameterKm: 49528,
    massKg: 1.02e26,
    distanceFromSunKm: 4.5e9,
    orbitDays: 60190,
  },
];
const NAMES = PLANETS.map(({ name }) => name).join(', ');

// Without this mark, Crewline asks the user before each call.
const annotations = { readOnlyHint: true };
const answer = (text) => ({ content: [{ type: 'text', text }] });

serveStdio(() => {
  const server = new McpServer({ name: 'facts', version: '1.0.0' });

  server.registerTool(
    'list_planets',
    { description: 'Name the planets, from the Sun outwards.', annotations },
    () => answer(NAMES),
  );

  server.registerTool(
    'look_up_planet',
    {
      description: "A planet's diameter, mass, mean distance from the Sun and length of year.",
      inputSchema: z.object({ name: z.string().describe('As in Mars') }),
      annotations,
    },
    ({ name }) => {
      const planet = PLANETS.find((entry) => entry.name.toLowerCase() === name.trim().toLowerCase());
      return planet ? answer(JSON.stringify(planet)) : { ...answer(`Name one of: ${NAMES}.`), isError: true };
    },
  );

  return server;
});
