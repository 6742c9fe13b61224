// What the tests of the saved report do in the page.

async function browse() {
  expect(texts("#list b"), ["jagaur", "jaguar", "mars", "python"]);
  expect(texts(".shifts a")[0], "jaguar");
  type("JAGU");
  expect(texts("#list b"), ["jaguar"]);
  type("snake");
  expect(texts("#list b"), ["python"]);
  type("zzz");
  expect(texts("#matches"), ["0 of 4 targets"]);
  type("mars");
  await navigate(() => press("Enter"));
  expect(texts("h1"), ["mars"]);
  expect([texts(".sense").length > 1, texts(".graph .node").length > 15, texts(".step").length], [true, true, 10]);
  expect(texts(".text").every((text) => /mars/i.test(text)), true);
  one(".timeline").focus();
  press("End");
  expect(texts(".readout b"), ["Mar 2025"]);

  await navigate(() => one(".brand").click());
  press("/");
  expect(document.activeElement.id, "search");
  type("");
  press("ArrowDown");
  await navigate(() => document.activeElement.click());
  expectText(".note", /never occurs.*jaguar/);
  await navigate(() => press("j"));
  expect([texts("h1"), texts(".timeline .shift").length], [["jaguar"], 1]);

  await navigate(() => one("#to-account").click());
  expect(texts(".tile"), ["351records read", "350kept", "0skipped", "1rejected"]);
  expectText("table", /posts\.jsonl.*line 351/);
  const card = one("table").closest(".card").getBoundingClientRect();
  expect(all("td").filter((cell) => cell.getBoundingClientRect().right > card.right).length, 0);
}

async function hostile() {
  expectInert();
  await navigate(() => one("#list a").click());
  expectInert();
  for (const part of ["h1", ".sense h2", ".text", ".posts .aside"]) expectText(part, HOSTILE);
  await navigate(() => one("#to-account").click());
  expectInert();
  expectText("td", /<img/);
  expect(performance.getEntriesByType("resource").map((request) => request.name), []);
}

async function many() {
  expect(texts("#list li").length, 200);
  for (let clicks = 0; clicks < 5; clicks++) one("#more").click();
  expect([texts("#list li").length, one("#more").hidden], [1100, true]);
  const last = one("#list li:last-child a");
  last.scrollIntoView();
  const place = scrollY;
  await navigate(() => last.click());
  expectText(".note", /keep this page small/);
  await navigate(() => history.back());
  expect([place > 10000, scrollY, document.activeElement === last], [true, place, true]);
}

/** Each sense lists its topics, and shows twenty posts that follow the topics' shares. */
function twoLevels() {
  for (const sense of all(".sense")) {
    const posts = texts(".posts .aside", sense);
    expect([posts.length, new Set(posts).size], [20, 20]);
    expect(/95% interval \d+–\d+%/.test(sense.querySelector("h2 + .aside").textContent), true);
  }
  const split = all(".sense").find((sense) => all(".topics li", sense).length > 1);
  for (const topic of all(".topics li", split)) {
    const [share, name] = [parseInt(topic.firstChild.textContent), topic.querySelector("bdi").textContent];
    const shown = texts(".posts .aside", split).filter((text) => text.startsWith(`${name} ·`)).length;
    expect([name, Math.abs(shown - share / 5) <= 2], [name, true]);
  }
  withText(".choice button", "Topics").click();
  expect(texts(".stack .legend bdi").includes(split.querySelector(".topics bdi").textContent), true);
}

/** The readout and the least certain posts call senses by name. */
function namesBesideNumbers() {
  const names = texts(".sense h2 bdi");
  const doubtful = texts(".posts .aside", withText(".card", "Least certain posts"));
  expect([doubtful.length, doubtful.every((text) => names.some((name) => text.includes(name)))], [10, true]);
  one(".timeline").focus();
  press("Home");
  expect(texts(".readout bdi").sort(), names.sort());
}

/** The share of the last bar that the sense in the shift's sentence has, and its share after the shift by that sentence. */
function lastBarAndSentence() {
  const colour = one(".readout .badge").classList[1];
  const parts = all("rect", all(".step g").at(-1));
  const height = (rects) => rects.reduce((total, rect) => total + rect.height.baseVal.value, 0);
  const own = height(parts.filter((rect) => rect.classList.contains(colour)));
  return [Math.round((100 * own) / height(parts)), parseInt(texts(".readout b")[1])];
}

function copies() {
  const once = lastBarAndSentence();
  withText(".choice button", "Every copy").click();
  const every = lastBarAndSentence();
  for (const [bar, sentence] of [once, every]) expect([bar, sentence, Math.abs(bar - sentence) < 20], [bar, sentence, true]);
  expect(Math.abs(once[1] - every[1]) > 40, true);
}

/** The least contrast of any badge, in any colour. */
function leastContrast() {
  const luminance = (colour) => colour.match(/[\d.]+/g).slice(0, 3).map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
    .reduce((total, value, index) => total + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  return Math.min(...[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map((colour) => {
    one(".badge").className = `badge c${colour}`;
    const { color, backgroundColor } = getComputedStyle(one(".badge"));
    const [text, ground] = [color, backgroundColor].map(luminance);
    return Math.max(text / ground, ground / text);
  }));
}
