// The graph, laid out by dagre and drawn as SVG.
import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { type Drawing, END, START } from "../api/index.js";
import { html, svg } from "../elements/dom.js";
import { clip } from "./format.js";
import { button } from "./parts.js";
import type { Status } from "./status.js";

const FONT = "500 13px system-ui, sans-serif";
const ZOOM_STEP = 1.3;

type Box = Required<NodeLabel>;
/** An edge's path, and where its label goes. */
type Route = Point & { d: string };

const isTerminal = (node: string) => node === START || node === END;
const captionOf = (name: string) => (isTerminal(name) ? name.replaceAll("_", "") : clip(name, 32));

/** dagre is given places for names, because a node may be called `__proto__`. */
function layOut(names: string[], edges: Drawing["edges"]) {
  const ruler = html("canvas").getContext("2d") as CanvasRenderingContext2D;
  ruler.font = FONT;
  const widthOf = (text: string) => ruler.measureText(captionOf(text)).width;
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 40, edgesep: 18, marginx: 16, marginy: 16 });
  const boxes = names.map((name, place) => {
    const box = isTerminal(name) ? { width: 64, height: 28 } : { width: Math.max(96, widthOf(name) + 32), height: 42 };
    graph.setNode(String(place), box);
    return box as Box;
  });
  const labels = edges.map(({ source, target, data }, place) => {
    const label: EdgeLabel = data ? { width: widthOf(data) + 8, height: 16, labelpos: "c" } : {};
    graph.setEdge(String(names.indexOf(source)), String(names.indexOf(target)), label, String(place));
    return label;
  });
  layout(graph);
  const routes = edges.map(({ source, target }, place): Route => {
    const label = labels[place] as EdgeLabel;
    if (source === target) return loop(boxes[names.indexOf(source)] as Box, label);
    return { d: curve(label.points ?? []), x: label.x ?? 0, y: label.y ?? 0 };
  });
  const { width = 0, height = 0 } = graph.graph();
  return { boxes, routes, width, height };
}

/** A line through the points, with its corners rounded off. */
function curve(points: Point[]): string {
  const parts = points.slice(0, -1).map(({ x, y }, at) => {
    if (at === 0) return `M${x} ${y}`;
    const next = points[at + 1] as Point;
    const end = at === points.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x} ${y} ${end.x} ${end.y}`;
  });
  return parts.join("");
}

/** dagre leaves room beside a node for an edge to itself, but its points do not make a loop. */
function loop({ x, y, width }: Box, label: EdgeLabel): Route {
  const side = x + width / 2;
  return { d: `M${side} ${y - 9}c34 -16 34 34 0 18`, x: side + 28 + (label.width ?? 0) / 2, y };
}

function drawEdge({ conditional, data }: Drawing["edges"][number], { d, x, y }: Route) {
  return svg(
    "g",
    { class: conditional ? "edge conditional" : "edge", "aria-hidden": "true" },
    svg("path", { d, "marker-end": "url(#arrow)" }),
    data && svg("text", { x, y }, captionOf(data)),
  );
}

function drawNode(name: string, targets: string[], { x, y, width, height }: Box) {
  return svg(
    "g",
    { class: isTerminal(name) ? "node terminal" : "node", role: "img", transform: `translate(${x} ${y})` },
    svg("title", {}, targets.length > 0 ? `${name} leads to ${targets.join(", ")}` : name),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: isTerminal(name) ? height / 2 : 8 }),
    svg("text", { class: "name" }, captionOf(name)),
    svg("text", { class: "state", y: 10 }),
  );
}

export class Picture {
  readonly node: HTMLElement;
  readonly #canvas: SVGSVGElement;
  readonly #nodes: Map<string, SVGElement>;

  constructor({ nodes, edges }: Drawing) {
    const names = Object.keys(nodes);
    const { boxes, routes, width, height } = layOut(names, edges);
    const targetsOf = (name: string) => edges.filter(({ source }) => source === name).map(({ target }) => target);
    this.#nodes = new Map(names.map((name, at) => [name, drawNode(name, targetsOf(name), boxes[at] as Box)]));
    const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7.5, refY: 4, markerWidth: 6, markerHeight: 6 };
    this.#canvas = svg(
      "svg",
      { class: "fitted", viewBox: `0 0 ${width} ${height}`, width, height },
      svg("marker", { ...arrow, orient: "auto" }, svg("path", { d: "M0 0L8 4L0 8Z" })),
      ...edges.map((edge, at) => drawEdge(edge, routes[at] as Route)),
      ...this.#nodes.values(),
    );
    this.#canvas.style.font = FONT;
    this.node = html(
      "section",
      { class: "picture", "aria-label": "Graph" },
      html(
        "div",
        { class: "bar" },
        html("h2", {}, "Graph"),
        button("−", () => this.#zoom(1 / ZOOM_STEP), { "aria-label": "Zoom out" }),
        button("+", () => this.#zoom(ZOOM_STEP), { "aria-label": "Zoom in" }),
        button("Fit", () => this.#resize(1, true)),
      ),
      html("div", { class: "viewport", tabindex: 0, role: "group", "aria-label": "Nodes" }, this.#canvas),
    );
    this.light(new Map());
  }

  light(statuses: Map<string, Status>): void {
    for (const [name, node] of this.#nodes) {
      const status = statuses.get(name) ?? "";
      node.dataset.status = status;
      node.setAttribute("aria-label", status ? `${name}, ${status}` : name);
      (node.lastChild as Node).textContent = status;
    }
  }

  /** Outlines the nodes of the step that the reader is at. */
  point(names: string[]): void {
    for (const [name, node] of this.#nodes) node.classList.toggle("pointed", names.includes(name));
  }

  #zoom(factor: number): void {
    const scale = this.#canvas.getScreenCTM()?.a ?? 1;
    this.#resize(Math.min(Math.max(scale * factor, 0.05), 4), false);
  }

  #resize(scale: number, isFitted: boolean): void {
    const { width, height } = this.#canvas.viewBox.baseVal;
    this.#canvas.setAttribute("width", String(width * scale));
    this.#canvas.setAttribute("height", String(height * scale));
    this.#canvas.classList.toggle("fitted", isFitted);
  }
}
