// What the tests of `senseflow review` do in the page.

const saved = () => until(() => document.body.dataset.state !== "working").then(() => expect(texts("#status"), ["Saved"]));
const senseNames = () => texts(".sense h2 bdi").sort();
const senseCalled = (name) => all(".sense").find((sense) => sense.querySelector("h2 bdi").textContent.includes(name));
const question = () => one("#question .text").textContent;
const toolIn = (root, text) => all("button", root).find((button) => button.textContent.includes(text));

/** Clicks a tool, and then the sense called `name` in its dialog or, if there is none, types that name. */
async function choose(root, tool, name) {
  toolIn(root, tool).click();
  const option = all("dialog[open] .options button").find((button) => button.querySelector("bdi").textContent === name);
  if (option) {
    option.click();
  } else {
    type(name, one("dialog[open] input"));
    press("Enter");
  }
  await until(() => !one("dialog"));
  await saved();
}

/** Searches all posts, and waits for as many as should be found. */
async function searchPosts(words, count) {
  type(words, one("#reader input"));
  await until(() => all("#reader li").length === count);
}

async function readAll(name, count) {
  toolIn(senseCalled(name), "Read all").click();
  await until(() => texts("#reader [role=status]")[0] === `${count} different posts`);
  expect(all("#reader li").length, 50);
  toolIn(one("#reader"), "Show more").click();
  await until(() => all("#reader li").length === count);
  expect([new Set(texts("#reader .text")).size, toolIn(one("#reader"), "Show more").hidden], [count, true]);
}
