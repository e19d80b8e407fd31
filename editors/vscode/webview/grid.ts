// The result page: a sortable table and a bar chart. Values only ever become text nodes.

import type { Cell, Grid } from "../src/protocol";

declare function acquireVsCodeApi(): { postMessage(request: "load" | "copy" | "save"): void };

const MOST_BARS = 25;
const MOST_ROWS = 2000;

const host = acquireVsCodeApi();
const collator = new Intl.Collator(undefined, { numeric: true });
const rounded = new Intl.NumberFormat(undefined, {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});

interface View {
  sort?: { column: number; descending: boolean };
  charted?: number;
}

window.addEventListener("message", ({ data: grid }: MessageEvent<Grid>) =>
  draw(grid, { charted: measures(grid)[0] }),
);
host.postMessage("load");

function draw(grid: Grid, view: View): void {
  const rows = sorted(grid.rows, view);
  const header = element(
    "header",
    element("h1", grid.title),
    element("p", count(grid)),
    button("Copy as CSV", () => host.postMessage("copy")),
    button("Save as CSV…", () => host.postMessage("save")),
  );
  document.body.replaceChildren(header, ...chart(grid, rows, view), table(grid, rows, view));
}

function count({ rows, totalRows }: Grid): string {
  const all = `${totalRows.toLocaleString()} ${totalRows === 1 ? "row" : "rows"}`;
  const kept =
    rows.length < totalRows
      ? `Only the first ${rows.length.toLocaleString()} of ${all} are sorted, copied and saved`
      : all;
  return rows.length > MOST_ROWS ? `${kept}; ${MOST_ROWS.toLocaleString()} are shown` : kept;
}

function sorted(rows: Cell[][], { sort }: View): Cell[][] {
  if (!sort) {
    return rows;
  }
  return rows.toSorted((first, second) => {
    const [a, b] = [first[sort.column] ?? null, second[sort.column] ?? null];
    if (a === null || b === null) {
      // Missing values come last in both directions.
      return Number(a === null) - Number(b === null);
    }
    const order =
      typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
    return sort.descending ? -order : order;
  });
}

function table(grid: Grid, rows: Cell[][], view: View): HTMLElement {
  const numeric = grid.columns.map((_, column) => isNumeric(grid, column));
  const headings = grid.columns.map((name, column) => {
    const descending = view.sort?.column === column && !view.sort.descending;
    const sorter = button(name, () => {
      draw(grid, { ...view, sort: { column, descending } });
      document.querySelector<HTMLElement>("th[aria-sort] button")?.focus();
    });
    const heading = element("th", sorter);
    heading.classList.toggle("number", numeric[column]);
    if (view.sort?.column === column) {
      heading.ariaSort = view.sort.descending ? "descending" : "ascending";
    }
    return heading;
  });
  const body = rows.slice(0, MOST_ROWS).map((row) => {
    const cells = row.map((value, column) => {
      const cell = element("td", text(value));
      cell.classList.toggle("number", numeric[column]);
      return cell;
    });
    return element("tr", ...cells);
  });
  return element("table", element("thead", element("tr", ...headings)), element("tbody", ...body));
}

function chart(grid: Grid, rows: Cell[][], view: View): HTMLElement[] {
  const { charted } = view;
  if (charted === undefined || rows.length < 2) {
    return [];
  }
  const shown = rows.slice(0, MOST_BARS);
  const values = shown.map((row) => Number(row[charted] ?? 0));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const percent = (length: number): string => `${(100 * length) / (high - low || 1)}%`;
  const bars = shown.flatMap((row, index) => {
    const value = values[index] ?? 0;
    const bar = element("i");
    bar.style.marginLeft = percent(Math.min(0, value) - low);
    bar.style.width = percent(Math.abs(value));
    const label = row.slice(0, Math.max(1, grid.labels)).map(text).join(" · ");
    return [
      element("span", label),
      element("div", bar),
      element("data", row[charted] === null ? "" : rounded.format(value)),
    ];
  });

  const options = measures(grid).map(
    (column) => new Option(grid.columns[column], String(column), false, column === charted),
  );
  const choice = element("select", ...options);
  choice.ariaLabel = "Column to chart";
  choice.onchange = () => draw(grid, { ...view, charted: Number(choice.value) });
  const caption = element("figcaption", options.length > 1 ? choice : (grid.columns[charted] ?? ""));
  caption.append(rows.length > MOST_BARS ? `, first ${MOST_BARS} rows` : "");
  return [element("figure", caption, ...bars)];
}

/** The columns worth charting. With no index, the first column names the bars. */
function measures(grid: Grid): number[] {
  const labels = Math.max(grid.labels, Math.min(1, grid.columns.length - 1));
  return [...grid.columns.keys()].filter((column) => column >= labels && isNumeric(grid, column));
}

function isNumeric({ rows }: Grid, column: number): boolean {
  const present = rows.filter((row) => row[column] !== null);
  return present.length > 0 && present.every((row) => typeof row[column] === "number");
}

function text(value: Cell): string {
  if (typeof value === "number" && !Number.isInteger(value)) {
    // Hides the noise of binary fractions, as in 0.30000000000000004.
    return String(Number(value.toPrecision(15)));
  }
  return typeof value === "boolean" ? (value ? "yes" : "no") : String(value ?? "");
}

function button(label: string, action: () => void): HTMLElement {
  return Object.assign(element("button", label), { onclick: action });
}

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  ...content: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}
