// Shares over time as stacked bars, above a strip that shows how many posts each bar stands on.

/** Bars on fewer posts are drawn pale. */
const FEW_POSTS = 5;

function timelineCard(target) {
  const series = target.full.series;
  if (!series) return null;
  const senses = [...series.senses, 0].map((id) => senseOf(target, id));
  const format = { day: asDay, week: asDay, month: asMonth, quarter: asQuarter, year: asYear }[series.period];
  const steps = series.steps.map(([start, days, posts]) => {
    const name = (series.period === "week" ? "Week of " : "") + format(start * DAY);
    return { start, days, posts, name, total: sum(posts) };
  });
  const readout = html("p", { class: "readout", "aria-live": "polite" });
  const tell = (step) => {
    const shares = step && senses.map((sense, index) => step.posts[index] > 0 &&
      html("span", { class: "together" }, sense.id ? badge(sense) : "other", " ", percent(step.posts[index] / step.total)));
    readout.replaceChildren(html("span", {}, step ? [html("b", {}, step.name), ` ${plural(step.total, "post")} `, shares]
      : target.shift ? shiftSentence(target) : "No large and lasting shift."));
  };
  tell(null);
  const undated = target.posts - target.unlabelled - sum(steps.map((step) => step.total));
  return card(`Shares by ${series.period}`,
    figure((width) => drawTimeline(target, senses, steps, format, tell, width)), readout,
    aside(steps.some((step) => step.total < FEW_POSTS) && `Pale bars have fewer than ${FEW_POSTS} posts. `,
      undated > 0 && `${plural(undated, "post")} with no time${series.stray ? " or a stray one" : ""} left out.`));
}

function drawTimeline(target, senses, steps, format, tell, width) {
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
    const stack = senses.map((sense, at) => {
      const part = (tall * step.posts[at]) / step.total;
      return part > 0 && svg("rect", { ...box, y: (y -= part), height: part, class: sense.colour });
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
  const shiftAt = target.shift && x(new Date(target.shift.date) / DAY);
  const onkeydown = (event) => {
    const to = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose(Math.min(Math.max(to, 0), steps.length - 1));
  };
  const leave = (event) => event.pointerType !== "touch" && choose(-1);
  return svg("svg", { class: "timeline", width, height, tabindex: 0, role: "img", onkeydown, onpointerleave: leave,
    onblur: leave, "aria-label": "Shares of the senses over time. The arrow keys read out each period." },
    [0, 0.5, 1].map((share) => axis(top + tall * (1 - share), percent(share))),
    axis(stripTop + 4, new Intl.NumberFormat("en", { notation: "compact" }).format(most)),
    axis(stripTop + strip - 6, "posts"),
    svg("path", { d: `M${left} ${top + tall}H${width}M${left} ${stripTop + strip}H${width}`, class: "rule" }),
    bars, dates,
    target.shift && svg("path", { d: `M${shiftAt} ${top + tall}V${top - 4}l-5 -8h10l-5 8`, class: "shift" }));
}
