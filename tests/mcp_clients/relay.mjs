// Lets a test use an official TypeScript client. See mcp_peers.py for what the lines carry.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const settings = JSON.parse(process.argv[2]);
const require = createRequire(`${settings.installed}/`);
const from = (name) => require(`@modelcontextprotocol/${name}`);
const { Client, StreamableHTTPClientTransport, StdioClientTransport } =
  settings.library === "sdk"
    ? {
        ...from("sdk/client/index.js"),
        ...from("sdk/client/streamableHttp.js"),
        ...from("sdk/client/stdio.js"),
      }
    : { ...from("client"), ...from("client/stdio") };

const transport = settings.url
  ? new StreamableHTTPClientTransport(new URL(settings.url), {
      requestInit: { headers: settings.headers },
    })
  : new StdioClientTransport(settings.stdio);
const options = settings.mode ? { versionNegotiation: { mode: settings.mode } } : {};
const client = new Client({ name: "relay", version: "1" }, options);
const errors = [];
client.onerror = (error) => errors.push(String(error));
await client.connect(transport);

const say = (value) => console.log(JSON.stringify(value));
say({
  version: client.getNegotiatedProtocolVersion?.(),
  server: client.getServerVersion().name,
  tools: (await client.listTools()).tools,
});
for await (const line of createInterface({ input: process.stdin })) {
  say(await client.callTool(JSON.parse(line)).catch(({ code }) => ({ code })));
}
if (errors.length > 0) throw new Error(errors.join("\n"));
await client.close();
