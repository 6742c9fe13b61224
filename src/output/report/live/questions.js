// The card that asks about one post at a time.

/** The key for sense 1, 2 and so on. The letters that do something else are left out. */
const SENSE_KEYS = [..."123456789abcdefghilmpqrtvwxyz"];

const questionBox = html("section", { id: "question", class: "card" });
/** By target: the post on show, and the posts that were answered or skipped on this page. */
const quizzes = new Map();

function quizOf(name) {
  if (!quizzes.has(name)) quizzes.set(name, { shown: null, done: new Map() });
  return quizzes.get(name);
}

/** Each sense with its key. That follows from its id, so that it stays the same from one question to the next. */
function keyedSenses(target) {
  const senses = choosable(target);
  const spare = SENSE_KEYS.filter((_, index) => !senses.some((sense) => sense.id === index + 1));
  return senses.map((sense) => [SENSE_KEYS[sense.id - 1] ?? spare.shift(), sense]);
}

/** What each key does: its text, and its action. */
function questionActions(target) {
  const name = async () => {
    const about = postText(target, NO_SENSE, quizOf(target.target).shown.text);
    const sense = await pickSense({ title: "A new sense", about, prompt: "Its name" });
    if (sense) answer(target, sense);
  };
  const senses = keyedSenses(target).filter(([, sense]) => sense.name !== "other");
  return [
    ...senses.map(([key, sense]) => ({ key, sense, text: theirs(sense.name), act: () => answer(target, asChoice(sense)) })),
    { key: "o", text: "Other", act: () => answer(target, { name: "other" }) },
    { key: "n", text: "New sense…", act: name },
    { key: "s", text: "Skip", act: () => passOn(target) },
  ];
}

/** Shows the question. One that is on show stays, even if new results would rather ask another. */
function drawQuestion(target) {
  const quiz = quizOf(target.target);
  const answered = new Set(target.review.answers.map(([id]) => id));
  const isOpen = (post) => !answered.has(post.id) && !quiz.done.has(post.id);
  quiz.shown ??= [...target.review.questions, ...(target.full?.doubtful ?? [])].find(isOpen);
  // The present label is not shown, as it would sway the answer.
  const option = ({ key, sense, text, act }) => button({ class: sense?.colour ?? "", onclick: act },
    key && html("kbd", { class: sense ? "badge" : "" }, key), " ", text);
  return refill(questionBox,
    html("div", { class: "heading" }, html("h2", {}, "Which sense has this post?"),
      aside(`${plural(answered.size, "answer")} so far; forty usually do. Press a key, or u to undo.`)),
    quiz.shown ? [postText(target, NO_SENSE, quiz.shown.text), html("div", { class: "options" }, questionActions(target).map(option))]
      : aside(pending > 0 ? "Choosing the next questions…" : "No questions are left. Any post below can be answered too."));
}

function passOn(target) {
  const quiz = quizOf(target.target);
  quiz.done.set(quiz.shown.id, quiz.shown);
  quiz.shown = null;
  drawQuestion(target);
}

async function answer(target, sense) {
  const { id } = quizOf(target.target).shown;
  const sent = change(() => ask("/edit", { target: target.target, action: "answer", id, sense }), "/results", true);
  passOn(target);
  if (await sent) return;
  askAgain(target.target, id);
  if (current) drawQuestion(current);
}

/** Puts a question back on show, as its answer was undone or refused. */
function askAgain(name, id) {
  const quiz = quizOf(name);
  quiz.shown = quiz.done.get(id) ?? quiz.shown;
  quiz.done.delete(id);
}

editor.onKey = (target, event) => {
  if (event.repeat) return;
  let act = event.key === "u" ? undo : null;
  // A question that is scrolled out of sight cannot be what the key is meant for.
  if (quizOf(target.target).shown && questionBox.getBoundingClientRect().bottom > 100) {
    act ??= questionActions(target).find(({ key }) => key === event.key)?.act;
  }
  if (!act) return;
  event.preventDefault();
  act();
};

editor.top = (target) => [
  data.review.notes.filter((line) => !data.unused_names.includes(line)).map((line) => note(`${caption(line)}.`)),
  target.posts > 0 && drawQuestion(target),
];
