import { errorMessage, type ParsedJobRequest } from '@crewline/contracts';
import { buildOf, type Brief } from '@crewline/pipeline';
import type { Logger, StepHandler } from '@crewline/runtime';
import type { Settings } from '@crewline/settings';
import { randomBytes } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { useAgent } from 'request-filtering-agent';
import { Webhook } from 'standardwebhooks';
import { postWithin } from './post-within.ts';
import { badField } from './problem.ts';

const TIMEOUT_MS = 10_000;

/** Enough to refuse an honest mistake at once. What counts is the filter on each delivery's real address. */
function isPlainlyPrivate(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, '');
  const ranges = new BlockList();
  for (const range of [
    '0.0.0.0/8',
    '10.0.0.0/8',
    '127.0.0.0/8',
    '169.254.0.0/16',
    '172.16.0.0/12',
    '192.168.0.0/16',
  ]) {
    const [address = '', bits] = range.split('/');
    ranges.addSubnet(address, Number(bits));
  }
  return (
    /(^|\.)localhost\.?$|^::1?$/.test(host) ||
    (isIP(host) > 0 && ranges.check(host, isIP(host) === 6 ? 'ipv6' : 'ipv4'))
  );
}

/** With no secret from the caller or the operator, the job gets one of its own. */
export function webhookFor(settings: Settings, request: ParsedJobRequest['webhook']): Brief['webhook'] {
  if (!request) return null;
  const { url, secret } = typeof request === 'string' ? { url: request, secret: undefined } : request;
  if (!settings.CREWLINE_WEBHOOK_ALLOW_PRIVATE && isPlainlyPrivate(url)) {
    throw badField(
      'webhook',
      'is a private address, which needs CREWLINE_WEBHOOK_ALLOW_PRIVATE=true on the gateway',
    );
  }
  const fallback = settings.CREWLINE_WEBHOOK_SECRET ? null : `whsec_${randomBytes(24).toString('base64')}`;
  return { url, secret: secret ?? fallback };
}

/** Makes one attempt at a webhook, signed as Standard Webhooks. Redirects are not followed. */
export function webhookSender(settings: Settings, logger: Logger): StepHandler {
  return async ({ state, step, signal }) => {
    const {
      brief: { webhook },
      webhooks,
    } = buildOf(state);
    const body = webhooks.find(({ lane }) => lane === step.lane)?.body;
    const secret = webhook?.secret ?? settings.CREWLINE_WEBHOOK_SECRET;
    if (!webhook || !body || !secret) {
      return {
        event: { type: 'webhook_tried', error: 'CREWLINE_WEBHOOK_SECRET is not set', mayRetry: true },
      };
    }
    const id = `${state.id}-${step.lane}`;
    const now = new Date();
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
      'webhook-signature': new Webhook(secret).sign(id, now, body),
    };
    const agent = settings.CREWLINE_WEBHOOK_ALLOW_PRIVATE ? false : useAgent(webhook.url);
    const options = { headers, agent, signal };
    const answer = await postWithin(TIMEOUT_MS, new URL(webhook.url), options, body).catch(errorMessage);

    const error =
      typeof answer === 'string' ? answer : answer >= 200 && answer < 300 ? null : `HTTP ${answer}`;
    if (error) logger.warn({ jobId: state.id }, `A webhook was not delivered: ${error}`);
    return { event: { type: 'webhook_tried', error, mayRetry: answer !== 410 } };
  };
}
