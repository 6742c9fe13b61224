// Talks to `senseflow review`: sends edits in order, and redraws the page when the results have followed them.

const statusLine = html("span", { id: "status", role: "status", class: "aside" });
const problem = html("p", { id: "problem", class: "note", role: "alert", hidden: "" });
const undoButton = button({ id: "undo", "aria-keyshortcuts": "u", title: "Undo (u)", onclick: () => undo() }, "Undo");
const saveButton = button({ id: "save", onclick: () => change(() => null, "/save"),
  title: "Every edit is saved at once. This also reads what was changed outside this page." }, "Save");

/** The edits that have been made, as a chain that the next one waits for. */
let sending = Promise.resolve();
/** How many edits the page does not show yet. */
let pending = 0;

async function ask(path, body = null) {
  const response = await fetch(path + location.search, { method: "POST", body: JSON.stringify(body) }).catch(() => {
    throw new Error("senseflow review has stopped. Start it again, and open the address that it prints");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showProblem(text) {
  refill(problem, caption(text), ".").hidden = false;
}

function showStatus() {
  const state = pending > 0 ? "working" : problem.hidden ? "saved" : "failed";
  document.body.dataset.state = state;
  refill(statusLine, { working: "Relabelling…", saved: "Saved", failed: "Not saved" }[state]);
  statusLine.title = data.review.out;
  undoButton.disabled = !data.review.can_undo && pending === 0;
}

/**
 * Runs `send` after all earlier edits, and then draws the results. Resolves to whether it was sent.
 * Further edits wait for the results too, as they may rename senses, unless `isQuick` says that they need not.
 */
async function change(send, results = "/results", isQuick = false) {
  pending++;
  problem.hidden = true;
  showStatus();
  const sent = sending.then(send).then(() => true, (error) => {
    showProblem(`Not done: ${error.message}`);
    return false;
  });
  const followed = sent.then(() => ask(results)).catch((error) => showProblem(error.message));
  sending = isQuick ? sent : followed;
  const fresh = await followed;
  pending--;
  // Results that a later edit has outdated would only make the page jump.
  if (fresh && pending === 0) redraw(fresh);
  showStatus();
  return sent;
}

const edit = (target, action) => change(() => ask("/edit", { target: target.target, ...action }));

function undo() {
  return change(async () => {
    const { action, target, id } = await ask("/undo");
    if (action === "answer") askAgain(target, id);
  });
}

/** Draws new results, and keeps the reader's place, focus and unfolded lists. */
function redraw(fresh) {
  const keyOf = (details) => details.closest(".card")?.querySelector(".badge, h2")?.textContent +
    details.firstChild.textContent.replace(/\d/g, "");
  const unfolded = new Set([...page.querySelectorAll("details[open]")].map(keyOf));
  const [focused, place] = [document.activeElement, scrollY];
  data = prepared(fresh);
  refreshList(list.children.length);
  drawPage();
  for (const details of page.querySelectorAll("details")) details.open = unfolded.has(keyOf(details));
  (focused.isConnected ? focused : page).focus({ preventScroll: true });
  scrollTo(0, place);
}

document.getElementById("theme").before(html("span", { class: "session" }, statusLine, undoButton, saveButton));
document.body.append(problem);
showStatus();
