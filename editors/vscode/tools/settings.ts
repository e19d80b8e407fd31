// Rewrites the manifest's settings from those that the `askdf` on PATH declares.
// Usage: npm run settings [-- OUTPUT]

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

interface Setting {
  name: string;
  help: string;
  takes: "text" | "number" | "switch" | { choice: string[] };
  default: unknown;
}

const SCHEMAS = {
  text: { type: "string" },
  number: { type: "integer", minimum: 1 },
  switch: { type: "boolean" },
};

const PATH: Setting = {
  name: "path",
  help: "The absolute path of the askdf program. If empty, it is looked for outside the workspace.",
  takes: "text",
  default: null,
};

function property(setting: Setting, order: number): [string, object] {
  const { name, help, takes } = setting;
  const schema = typeof takes === "string" ? SCHEMAS[takes] : { type: "string", enum: takes.choice };
  // The machine scope keeps a workspace's own settings from naming a program or an endpoint.
  return [
    `askdf.${name}`,
    { ...schema, default: setting.default ?? "", description: help, scope: "machine", order },
  ];
}

const declared = JSON.parse(execFileSync("askdf", ["settings", "--json"], { encoding: "utf8" })) as Setting[];
const manifest = JSON.parse(readFileSync("package.json", "utf8")) as {
  contributes: { configuration: { properties: object } };
};
manifest.contributes.configuration.properties = Object.fromEntries([...declared, PATH].map(property));
writeFileSync(process.argv[2] ?? "package.json", `${JSON.stringify(manifest, null, 2)}\n`);
