// Helpers for using the page as a reader would. A failed expectation throws.

const one = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const texts = (selector, root) => all(selector, root).map((node) => node.textContent);
const withText = (selector, text) => all(selector).find((node) => node.textContent.includes(text));

function expect(actual, wanted) {
  const [got, expected] = [actual, wanted].map((value) => JSON.stringify(value));
  if (got !== expected) throw new Error(`${got} is not ${expected}`);
}

function expectText(selector, pattern) {
  if (!texts(selector).some((text) => pattern.test(text))) throw new Error(`no ${pattern} in ${texts(selector).join().slice(0, 500)}`);
}

function type(text, box = one("#search")) {
  box.focus();
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));

/** Waits for a condition, for a minute at most. */
async function until(condition) {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 3000) throw new Error(`never came true: ${condition}`);
    await new Promise((resume) => setTimeout(resume, 20));
  }
}

const expectNoOverflow = () => expect(document.documentElement.scrollWidth <= innerWidth, true);

/** Does something that leads to another page, and checks that the page fits the window. */
async function navigate(action) {
  await new Promise((arrived) => {
    addEventListener("hashchange", arrived, { once: true });
    action();
  });
  expectNoOverflow();
}

/** Checks that no text has become markup. */
function expectInert() {
  expect([document.images.length, document.scripts.length, document.title === "ran"], [0, 2, false]);
  expect(/[\u202e\x1b]/.test(one("#layout").textContent), false);
}

const HOSTILE = /<\/script><!--<script>.*<img src=.*\{data\}\{nonce\}⟨U\+202E⟩⟨U\+001B⟩\[2J/;
