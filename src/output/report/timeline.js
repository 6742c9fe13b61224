// Shares over time as stacked bars, above a strip that shows how many posts each bar stands on.

/** Bars on fewer posts are drawn pale. */
const FEW_POSTS = 5;

/** Whether charts count copies once ("distinct") or each of them ("posts"). It holds for all targets. */
let counting = "distinct";
/** The level that the reader has chosen for a target's chart, by the target's name. */
const chosenLevels = new Map();

function timelineCard(target) {
  const { series } = target.full;
  if (!series) return null;
  // A word with one meaning has only its topics to show.
  const usual = target.senses.length === 1 ? "topic" : "sense";
  let level = series.topic ? chosenLevels.get(target.target) ?? usual : "sense";
  const body = html("div", { class: "stack" }, timeline(target, level));
  const update = () => {
    refill(body, timeline(target, level));
    drawFigures();
  };
  const levels = choice("Level", { sense: "Senses", topic: "Topics" }, level, (value) => {
    level = value;
    chosenLevels.set(target.target, level);
    update();
  });
  const copies = choice("Copies and retweets", { distinct: "Copies once", posts: "Every copy" }, counting, (value) => {
    counting = value;
    update();
  });
  return html("section", { class: "card" },
    html("div", { class: "heading" }, html("h2", {}, `Shares by ${series.period}`),
      series.topic && levels, target.distinct < target.posts && copies),
    body);
}

/** The chart of a target's senses or topics, and the lines under it. */
function timeline(target, level) {
  const { series } = target.full;
  const find = (id) => (level === "sense" ? senseOf(target, id) : topicOf(target, id));
  const groups = [...series[level].ids.map(find), { id: 0, name: "others", colour: "c0" }];
  const shift = level === "sense" ? target.shift : target.topic_shift;
  const format = { day: asDay, week: asDay, month: asMonth, quarter: asQuarter, year: asYear }[series.period];
  const steps = series.steps.map(([start, days], index) => {
    const name = (series.period === "week" ? "Week of " : "") + format(start * DAY);
    const posts = series[level][counting][index];
    return { start, days, posts, name, total: sum(posts) };
  });

  const readout = html("p", { class: "readout", "aria-live": "polite" });
  const shareIn = (step) => (group, index) => step.posts[index] > 0 &&
    html("span", { class: "together" }, named(group), ` ${percent(step.posts[index] / step.total)} `,
      counting === "distinct" && html("span", { class: "aside" }, interval(step.posts[index], step.total)));
  const tell = (step) => {
    if (step) refill(readout, html("b", {}, step.name), ` ${plural(step.total, "post")} `, groups.map(shareIn(step)));
    else if (shift) refill(readout, level === "topic" && "The topic ", shiftSentence(find(shift.id), shift, counting));
    else refill(readout, `No large and lasting change of ${level}.`);
  };
  tell(null);
  const shown = groups.filter((_, index) => steps.some((step) => step.posts[index] > 0));
  return [
    figure((width) => drawTimeline(groups, steps, shift, format, tell, width)),
    readout,
    level === "topic" && html("p", { class: "legend aside" }, shown.map((group) => html("span", {}, named(group)))),
    aside(steps.some((step) => step.total < FEW_POSTS) && `Pale bars have fewer than ${FEW_POSTS} posts. `,
      shift && counting === "posts" && "The date was found with copies counted once. ",
      target.undated > 0 && `Left out: ${plural(target.undated, "post")} with no time. `,
      series.stray > 0 && `Left out: ${plural(series.stray, "post")} dated over ten years from the others.`),
  ];
}

function drawTimeline(groups, steps, shift, format, tell, width) {
  const [left, top, tall, stripTop, strip, height] = [40, 14, 232, 262, 44, 330];
  const [first, end] = [steps[0].start, steps.at(-1).start + steps.at(-1).days];
  const x = (day) => left + ((width - left - 2) * (day - first)) / (end - first);
  const most = Math.max(...steps.map((step) => step.total));
  const axis = (y, text) => svg("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, text);

  let chosen = -1;
  const choose = (index) => {
    bars[chosen]?.classList.remove("chosen");
    bars[(chosen = index)]?.classList.add("chosen");
    tell(steps[index]);
  };
  const bars = steps.map((step, index) => {
    const room = x(step.start + step.days) - x(step.start);
    const box = { x: x(step.start), width: Math.max(1, room - Math.min(3, room / 7)) };
    let y = top + tall;
    const stack = groups.map((group, at) => {
      const part = (tall * step.posts[at]) / step.total;
      return part > 0 && svg("rect", { ...box, y: (y -= part), height: part, class: group.colour });
    });
    const volume = Math.max(1, (strip * step.total) / most);
    return svg("g", { class: "step", onpointerenter: () => choose(index) },
      svg("g", { opacity: step.total < FEW_POSTS ? 0.35 : 1 }, stack),
      svg("rect", { ...box, y: stripTop + strip - volume, height: volume, class: "c0" }),
      svg("rect", { x: box.x, width: room, y: top, height: stripTop + strip - top, class: "frame" }));
  });

  // Labels stand at the starts of periods, with or without posts, as far apart as they need.
  const periods = Math.round(((end - first) * steps.length) / sum(steps.map((step) => step.days)));
  const every = Math.ceil(periods / Math.max(1, Math.floor((width - left) / 96)));
  const dates = [];
  for (let index = 0; index < periods; index += every) {
    const day = first + (index * (end - first)) / periods;
    const inside = format === asDay ? day : day + steps[0].days / 2;
    if (x(day) + 70 < width) dates.push(svg("path", { d: `M${x(day)} ${stripTop + strip}v6`, class: "rule" }),
      svg("text", { x: x(day), y: height - 4 }, format(inside * DAY)));
  }
  const shiftMark = shift && [
    svg("rect", { x: x(shift.earliest), width: x(shift.latest) - x(shift.earliest), y: top - 7, height: 3, class: "range" }),
    svg("path", { d: `M${x(shift.day)} ${top + tall}V${top - 4}l-5 -8h10l-5 8`, class: "shift" }),
  ];
  const onkeydown = (event) => {
    const to = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(Math.min(Math.max(to, 0), steps.length - 1));
  };
  const leave = (event) => event.pointerType !== "touch" && choose(-1);
  return svg("svg", { class: "timeline", width, height, tabindex: 0, role: "img", onkeydown, onpointerleave: leave,
    onblur: leave, "aria-label": "Shares over time. The arrow keys read out each period." },
    [0, 0.5, 1].map((share) => axis(top + tall * (1 - share), percent(share))),
    axis(stripTop + 4, new Intl.NumberFormat("en", { notation: "compact" }).format(most)),
    axis(stripTop + strip - 6, "posts"),
    svg("path", { d: `M${left} ${top + tall}H${width}M${left} ${stripTop + strip}H${width}`, class: "rule" }),
    bars, dates, shiftMark);
}
