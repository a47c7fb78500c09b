// Runs npm's oidc-provider on loopback with its own login pages, and prints its issuer.
// usage: node provider.mjs DIRECTORY_OF_NODE_MODULES SETTINGS_AS_JSON

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const settings = JSON.parse(process.argv[3]);
const entry = createRequire(`${process.argv[2]}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));

function newKey(type, options) {
  return generateKeyPairSync(type, options).privateKey.export({ format: "jwk" });
}

function findAccount(_context, sub) {
  const claims = JSON.parse(readFileSync(settings.accounts))[sub];
  return { accountId: sub, claims: () => ({ sub, ...claims }) };
}

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [settings.client],
  claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
  conformIdTokenClaims: !settings.claimsInIdToken,
  cookies: { keys: ["for tests"] },
  features: { deviceFlow: { enabled: settings.deviceFlow } },
  findAccount,
  jwks: { keys: [newKey("rsa", { modulusLength: 2048 }), newKey("ec", { namedCurve: "P-256" })] },
  pkce: { required: () => true },
});
server.on("request", provider.callback());
console.log(issuer);
