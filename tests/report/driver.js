// Uses the report as a reader would. A failed expectation throws, which the console shows.
// This file stands inside a script element, so it spells markup with \x3c.

const one = (selector) => document.querySelector(selector);
const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);

function expect(actual, wanted) {
  if (JSON.stringify(actual) !== JSON.stringify(wanted)) throw new Error(`${actual} is not ${wanted}`);
}

function type(query) {
  one("#search").focus();
  one("#search").value = query;
  one("#search").dispatchEvent(new Event("input"));
}

const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

/** Does something that leads to another page, and checks that the page fits the window. */
async function navigate(action) {
  await new Promise((arrived) => {
    addEventListener("hashchange", arrived, { once: true });
    action();
  });
  expect(document.documentElement.scrollWidth <= innerWidth, true);
}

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
  expect(/never occurs.*jaguar/.test(texts(".note")), true);
  await navigate(() => press("j"));
  expect([texts("h1"), texts(".timeline .shift").length], [["jaguar"], 1]);

  await navigate(() => one("#to-account").click());
  expect(texts(".tile"), ["351records read", "350kept", "0skipped", "1rejected"]);
  expect(/posts\.jsonl.*line 351/.test(texts("table")), true);
}

async function hostile() {
  const inert = () => {
    expect([document.images.length, document.scripts.length, document.title === "ran"], [0, 3, false]);
    expect(/[\u202e\x1b]/.test(one("#layout").textContent), false);
  };
  const shownWhole = (text) => /\x3c\/script>\x3c!--\x3cscript>.*<img src=.*\{data\}\{nonce\}⟨U\+202E⟩⟨U\+001B⟩\[2J/.test(text);
  inert();
  await navigate(() => one("#list a").click());
  inert();
  expect(["h1", ".sense h2", ".text", ".posts .aside"].map((part) => texts(part).some(shownWhole)), [true, true, true, true]);
  await navigate(() => one("#to-account").click());
  inert();
  expect(texts("td").some((text) => text.includes("<img")), true);
}

async function many() {
  expect([texts("#list li").length, one("#order").value], [200, "ambiguity"]);
  for (let clicks = 0; clicks < 5; clicks++) one("#more").click();
  expect([texts("#list li").length, one("#more").hidden], [1100, true]);
  await navigate(() => one("#list li:last-child a").click());
  expect(/keep this page small/.test(texts(".note")), true);
}

async function drive(steps) {
  await steps();
  expect(performance.getEntriesByType("resource").map((request) => request.name), []);
  document.body.dataset.driven = "to the end";
}
