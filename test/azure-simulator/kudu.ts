// App Service's deployment service. All sites share the simulator's host, so a site is known by its credentials.
import { ok } from './replies.js';

const SUCCESS = 4;

export const kuduRoutes = [
  ['GET', /^\/deployments$/, forSite(() => ok([]))],
  ['POST', /^\/api\/zipdeploy$/, forSite(deploy)],
  ['GET', /^\/api\/deployments\/latest$/, forSite(getLatest)],
];

function forSite(handler) {
  return (azure, request) => {
    const given = Buffer.from(request.headers.authorization?.replace('Basic ', '') ?? '', 'base64').toString();
    const credentials = [...azure.resources.values()].find(
      ({ properties }) => given === `${properties.publishingUserName}:${properties.publishingPassword}`,
    );
    return credentials ? handler(azure, credentials.id.replace(/\/config\/[^/]+$/, ''), request) : ok(undefined, 401);
  };
}

function deploy(azure, id, { text }) {
  azure.sideEffects.push({ kind: 'deployment', id, content: text });
  azure.packages.set(id.toLowerCase(), text);
  return ok(undefined, 202, { location: `${azure.url}/api/deployments/latest` });
}

function getLatest(azure, id) {
  return azure.packages.has(id.toLowerCase())
    ? ok({ status: SUCCESS, complete: true, active: true })
    : ok(undefined, 404);
}
