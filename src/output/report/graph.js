// The ego graph. Each sense's words gather round a point of their own, edges pull, and labels never overlap.

const LABEL_HEIGHT = 19;

function graphCard(target) {
  if (!target.full.nodes.some(([, , posts]) => posts > 0)) return null;
  return card("Words around it", figure((width) => drawGraph(target, width)),
    aside("Lines join words that share posts. A ringed dot is a medoid, a word that its sense grew from."));
}

function drawGraph(target, width) {
  const height = 360;
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
  const most = Math.max(...target.full.nodes.map(([, , posts]) => posts));
  const all = target.full.nodes.slice(0, Math.max(20, width / 11)).map(([word, id, posts, medoid]) => {
    const label = visible([...word].length > 18 ? `${[...word].slice(0, 17).join("")}…` : word);
    const radius = 3 + 5 * Math.sqrt(posts / most);
    const span = 2 * radius + 12 + ruler.measureText(label).width;
    return { word, label, sense: senseOf(target, id), posts, medoid, radius, span };
  });
  const nodes = all.filter((node) => node.posts > 0);
  const edges = target.full.edges.filter(([a, b]) => all[a] && all[b]).map(([a, b, posts]) =>
    ({ a: all[a], b: all[b], strength: posts / Math.sqrt(all[a].posts * all[b].posts) }));
  arrange(nodes, edges, width, height);

  const dot = (node) => node.x - node.span / 2 + node.radius + 4;
  for (const edge of edges) {
    const { a, b } = edge;
    edge.line = svg("line", { x1: dot(a), y1: a.y, x2: dot(b), y2: b.y, "stroke-width": 0.7 + 3 * edge.strength,
      class: a.sense === b.sense ? a.sense.colour : "c0" });
  }
  const spotlight = (chosen) => {
    const near = edges.filter(({ a, b }) => a === chosen || b === chosen);
    const lit = new Set([chosen, ...near.flatMap(({ a, b }) => [a, b])]);
    for (const edge of edges) edge.line.classList.toggle("dim", !!chosen && !near.includes(edge));
    for (const node of nodes) node.group.classList.toggle("dim", !!chosen && !lit.has(node));
  };
  for (const node of nodes) {
    const centre = { cx: dot(node), cy: node.y };
    node.group = svg("g", { class: `node ${node.sense.colour}${node.medoid ? " medoid" : ""}`,
      onpointerenter: () => spotlight(node), onpointerleave: () => spotlight(null) },
      svg("title", {}, `${node.word}: ${node.sense.name} (sense ${node.sense.id}), in ${plural(node.posts, "sampled post")}`),
      node.medoid && svg("circle", { ...centre, r: node.radius + 2.5, class: "ring" }),
      svg("circle", { ...centre, r: node.radius }),
      svg("text", { x: dot(node) + node.radius + 5, y: node.y + 4.5 }, node.label));
  }
  return svg("svg", { class: "graph", width, height, role: "img", "aria-label": "The senses' words as a graph" },
    edges.map((edge) => edge.line), nodes.map((node) => node.group));
}

/** Gives each node the `x` and `y` of its label's centre. There is no randomness, so a page always looks the same. */
function arrange(nodes, edges, width, height) {
  const senses = [...new Set(nodes.map((node) => node.sense))];
  const reach = senses.length === 1 ? 0 : Math.min(0.36, 0.22 + 0.025 * senses.length);
  const turn = width < 420 ? 1.5 : senses.length === 4 ? 1.25 : 1;
  nodes.forEach((node, index) => {
    const angle = Math.PI * (turn + (2 * senses.indexOf(node.sense)) / senses.length);
    node.home = { x: width * (0.5 + reach * Math.cos(angle)), y: height * (0.5 + reach * Math.sin(angle)) };
    node.x = node.home.x + 9 * Math.sqrt(index) * Math.cos(2.4 * index);
    node.y = node.home.y + 9 * Math.sqrt(index) * Math.sin(2.4 * index);
  });
  const part = (a, b, x, y) => { a.x -= x; a.y -= y; b.x += x; b.y += y; };
  const pairs = nodes.flatMap((a, index) => nodes.slice(0, index).map((b) => [a, b]));
  const push = (0.16 * width * height) / nodes.length / (senses.length === 1 ? 40 : 22);
  for (let round = 0; round < 300; round++) {
    // The forces die away, and the last rounds only part labels.
    const heat = Math.max(0, 1 - round / 240);
    for (const { a, b, strength } of edges) {
      const pull = heat * (0.01 + 0.05 * strength) * (a.sense === b.sense ? 1 : 0.15);
      part(a, b, (a.x - b.x) * pull, (a.y - b.y) * pull);
    }
    for (const [a, b] of pairs) {
      const [x, y] = [b.x - a.x, b.y - a.y];
      const force = (heat * push) / (x * x + y * y + 100);
      if (a.sense === b.sense || Math.hypot(x, y) < 70) part(a, b, x * force, y * force);
      const [across, down] = [(a.span + b.span) / 2 - Math.abs(x), LABEL_HEIGHT - Math.abs(y)];
      if (round < 80 || across <= 0 || down <= 0) continue;
      if (across < down) part(a, b, (x < 0 ? -across : across) / 2, 0);
      else part(a, b, 0, (y < 0 ? -down : down) / 2);
    }
    for (const node of nodes) {
      const within = (value, margin, size) => Math.min(Math.max(value, margin), size - margin);
      node.x = within(node.x + heat * 0.05 * (node.home.x - node.x), node.span / 2, width);
      node.y = within(node.y + heat * 0.04 * (node.home.y - node.y), LABEL_HEIGHT * 0.7, height);
    }
  }
  // Stretching fills the box, and cannot make labels overlap.
  const [top, bottom] = [Math.min, Math.max].map((end) => end(...nodes.map((node) => node.y)));
  const stretch = Math.min(1.7, Math.max(1, (height - 2 * LABEL_HEIGHT) / (bottom - top)));
  for (const node of nodes) node.y = height / 2 + stretch * (node.y - (top + bottom) / 2);
}
