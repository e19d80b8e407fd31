// The `askdf/` messages of docs/protocol.md. Every string in them may come from a table or a model.

export interface Status {
  model: string;
  device: string | null;
}

export interface Job {
  job: number;
  state: "running" | "done" | "failed" | "cancelled";
  uri: string;
  notebook: string;
  line: number | null;
  question: string;
  stage: string;
  text: string;
  summary: string | null;
  lines: string[];
}

export interface Evidence {
  uri: string;
  lines: [number, number][];
  message: string;
}

export type Cell = string | number | boolean | null;

export interface Grid {
  title: string;
  columns: string[];
  rows: Cell[][];
  totalRows: number;
  labels: number;
  csv: string;
}

export interface Review {
  job: number;
  question: string;
  program: string;
  message: string;
}
