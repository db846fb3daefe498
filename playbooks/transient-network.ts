import { azureWords, definePlaybook, type Diagnostic, judgeEach, mentions, MINUTE, repair, SECOND } from 'tf-heal';
import { isLasting } from '../knowledge/lasting.js';
import { isAzureType, isConfigurationError } from '../knowledge/signals.js';

const PASSING = [
  'connection reset by peer',
  'connection was forcibly closed',
  'TLS handshake timeout',
  'Client.Timeout exceeded',
  'i/o timeout',
  'connection timed out',
  'broken pipe',
  'host is down',
  'temporary failure in name resolution',
  'server misbehaving',
  'http2: client connection lost',
  'http2: server sent GOAWAY',
  'server closed idle connection',
  'use of closed network connection',
  'read on closed response body',
  'connection may have been reset',
  'INTERNAL_ERROR; received from peer',
  'A connection attempt failed',
];
const SERVER_FAULTS = ['500 Internal Server Error', '502 Bad Gateway', '503 Service Unavailable', '504 Gateway Time'];
// A parser says EOF too, so it counts only after a request or a download.
const CUT_OFF = /(?:https?:\/\/|\btcp |\b(?:request|response|download|install)).{0,2000}(?::|unexpected) EOF\b/i;
// No answer from a private address: the agent is outside the network of a private endpoint.
const NO_ROUTE =
  /(?<!proxyconnect tcp: )dial tcp (?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+:443: (?!connect: connection reset)/;
const LASTING = [
  'x509:',
  'no such host',
  'certificate signed by',
  'failed to verify certificate',
  'asking for approval',
  'asking for input',
  'Failed to request input',
];
const CODE =
  /^Internal\w*(?:Error|Failure)$|^Unexpected(?:Server)?Error$|^(?:Service|Server)\w*(?:Unavailable|Timeout)$|Gateway(?:Timeout|Error)$|^(?:BadGateway|RequestTimeout|50[0234])$|Transient|TemporarilyUnavailable/i;
// App Service passes on the fault of a host that is still starting, as a 400.
const PASSED_ON = /\((?:ServiceUnavailable|BadGateway|GatewayTimeout|InternalServerError)\) from host/;
const OWN_FAULT =
  /\b(?:(?:internal|unexpected|transient|intermittent) (?:\w+ )?(?:error|failure)|operation timed out)\b.{0,120}\bplease (?:retry|try again)/i;
const DOWNLOAD = /\b(?:install|download|provider packages|registry|module source)/i;
/** A resource's own endpoint, unlike Resource Manager's or Entra's, can be closed to outsiders. */
const OWN_ENDPOINT =
  /https:\/\/([\w-]+\.(?:vault|blob|dfs|file|queue|table|azconfig|azurecr|scm|dev\.azuresynapse)\.[\w.]+)/;
const CACHE = 'keep providers and modules in a cache near the agent';

export default definePlaybook<undefined>({
  id: 'transient-network',
  title: 'A connection broke, or a server failed',
  remedy: 'waits, and retries',
  permissions: [],
  lastingFix:
    "If a connection keeps breaking, check the agent's network. If Azure keeps failing, look in its activity log.",

  recognise(diagnostic) {
    const fault = findFault(diagnostic);
    return fault && { ...describeFault(fault, diagnostic), facts: undefined };
  },

  investigate: judgeEach((finding) =>
    repair(finding, {
      evidence: ['It is not a certificate or DNS error, which a retry would not fix.'],
      actions: [
        { kind: 'wait', reason: 'the connection to recover', pause: 2 * SECOND, patience: 10 * MINUTE, retries: 3 },
      ],
    }),
  ),
});

type Fault = 'server' | 'connection';

function describeFault(fault: Fault, diagnostic: Diagnostic): { cause: string; lastingFix: string } {
  const isDownload = DOWNLOAD.test(diagnostic.summary);
  if (fault === 'connection') {
    const ownEndpoint = isDownload ? undefined : OWN_ENDPOINT.exec(diagnostic.text)?.[1];
    return {
      cause: 'The request got no answer. That often passes, though a firewall can make it last.',
      lastingFix: ownEndpoint
        ? `If it recurs, a firewall or a private endpoint is probably keeping this agent from ${ownEndpoint}. Check the rules on both sides, and what that name resolves to.`
        : `If it recurs, check the agent's proxy and outbound connection limits${isDownload ? `, and ${CACHE}` : ''}.`,
    };
  }
  const cause = 'The server answered with a fault of its own. That often passes, and the code may be right.';
  if (isDownload) return { cause, lastingFix: `If it recurs, ${CACHE}.` };
  return {
    cause,
    lastingFix: isAzureType(diagnostic.resourceType)
      ? "If it always fails so, the service may be tripping over a setting. Azure's activity log may say which. Then try the newest provider, or Azure support."
      : 'If it recurs, take it to those who run that service.',
  };
}

function findFault(diagnostic: Diagnostic): Fault | undefined {
  const { code, codes, status, text } = diagnostic;
  if (isConfigurationError(diagnostic) || isLasting(diagnostic)) return undefined;
  if (mentions(diagnostic, ...LASTING) || NO_ROUTE.test(text)) return undefined;
  // Some services answer a setting that they lack with a 500.
  if (/\b(?:is|are) not supported\b/.test(azureWords(diagnostic))) return undefined;
  if ([408, 499, 500, 502, 503, 504].includes(status ?? 0)) return 'server';
  // Deep inside a refusal, an internal error is how some services reject what they cannot parse.
  const isRefusal = status !== null && status >= 400;
  if (CODE.test((isRefusal ? codes[0] : code) ?? '')) return 'server';
  if (PASSED_ON.test(azureWords(diagnostic))) return 'server';
  if (!isRefusal && OWN_FAULT.test(azureWords(diagnostic))) return 'server';
  // Where Azure gave a reason, a broken connection is something that it quotes, such as the output of a VM's script.
  if (code && code !== 'Unknown') return undefined;
  if (mentions(diagnostic, ...SERVER_FAULTS)) return 'server';
  return mentions(diagnostic, ...PASSING) || CUT_OFF.test(text) ? 'connection' : undefined;
}
