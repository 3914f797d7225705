// An agent on the Claude Agent SDK: `claude_agent.mjs TASK`.

import { createRequire } from "node:module";

// The package is in the agents' cache. `require` looks in NODE_PATH, and `import` does not.
const { query } = await import(createRequire(import.meta.url).resolve("@anthropic-ai/claude-agent-sdk"));

const options = { allowedTools: ["Read", "Edit"], settingSources: [] };
for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === "result") {
    console.log(message.result ?? message.subtype);
    process.exitCode = message.is_error ? 1 : 0;
  }
}
