import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { atomically } from './database';
import { fields, Refusal, refuse } from './input';
import { addOrder, cancel, getOrder, listOrders, reserve, ship, takeBack } from './orders';
import { addItem, addLot, getItem, setPrice } from './stock';

function route(method: string | undefined, url: URL, raw: string): [status: number, answer: unknown] {
  const parts = url.pathname.split('/');
  const [key] = parts.length > 2 ? parts.splice(2, 1, '*') : [];
  const body = () => fields(JSON.parse(raw));
  switch (`${method} ${parts.join('/')}`) {
    case 'POST /items':
      return [201, addItem(body())];
    case 'GET /items/*':
      return [200, getItem(key)];
    case 'PATCH /items/*':
      return [200, setPrice(key, body())];
    case 'POST /items/*/lots':
      return [201, addLot(key, body())];
    case 'POST /orders':
      return [201, addOrder(body())];
    case 'GET /orders':
      return [200, listOrders(url.searchParams)];
    case 'GET /orders/*':
      return [200, getOrder(Number(key))];
    case 'POST /orders/*/reserve':
      return [200, reserve(Number(key))];
    case 'POST /orders/*/ship':
      return [200, ship(Number(key))];
    case 'POST /orders/*/cancel':
      return [200, cancel(Number(key))];
    case 'POST /orders/*/returns':
      return [201, takeBack(Number(key), body())];
    default:
      return refuse(404, 'No such path');
  }
}

createServer((request, response) => {
  const send = (status: number, answer: unknown) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  text(request)
    .then((raw) =>
      send(...atomically(() => route(request.method, new URL(request.url ?? '/', 'http://localhost'), raw))),
    )
    .catch((error: Error) => {
      if (error instanceof Refusal) send(error.status, { error: error.message, ...error.details });
      else send(error instanceof SyntaxError ? 400 : 500, { error: error.message });
    });
}).listen(Number(process.env.PORT), '127.0.0.1');

// Stopping between transactions leaves no lock behind.
process.on('SIGTERM', () => process.exit());
