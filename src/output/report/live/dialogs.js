// Naming and merging senses, moving topics, and correcting posts.

/** The senses that a post or a topic can be given, in an order that does not change with their sizes. */
const choosable = (target) => meanings(target).sort((a, b) => a.id - b.id);
const asChoice = ({ id, name }) => ({ id, name });

/** Asks for one of `senses`, or for a name if there is a `prompt`. Resolves to the choice, or to null. */
function pickSense({ title, about, senses = [], prompt, name = "" }) {
  return new Promise((resolve) => {
    const finish = (chosen) => {
      resolve(chosen);
      dialog.close();
    };
    const accept = () => box.value.trim() && finish({ name: box.value });
    const box = html("input", { value: name, placeholder: prompt, "aria-label": prompt, maxlength: 200, autofocus: "",
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.isComposing) return;
        event.preventDefault();
        accept();
      } });
    const onclose = () => {
      resolve(null);
      dialog.remove();
    };
    const dialog = html("dialog", { "aria-label": title, onclose }, html("div", { class: "stack" },
      html("h2", {}, title), about,
      senses.length > 0 && html("div", { class: "options" },
        senses.map((sense) => button({ onclick: () => finish(asChoice(sense)) }, named(sense)))),
      html("div", { class: "tools" }, prompt && [box, button({ onclick: accept }, "OK")],
        button({ onclick: () => finish(null) }, "Cancel"))));
    document.body.append(dialog);
    dialog.showModal();
    box.select();
  });
}

const othersThan = (target, sense) => choosable(target).filter((other) => other.id !== sense.id);
const tool = (text, onclick) => button({ class: "tool", onclick }, text);

/** A button that asks for a sense, and then makes an edit with it. */
function editTool(text, target, action, question) {
  return tool(text, async () => {
    const sense = await pickSense(question());
    if (sense) edit(target, { ...action, sense });
  });
}

editor.senseTools = (target, sense) => html("div", { class: "tools" },
  tool("Read all", () => readPosts(target, `${sense.id}`)),
  editTool("Name", target, { action: "rename", id: sense.id }, () => ({
    title: "Name this sense", about: html("p", {}, named(sense)), prompt: "Its name",
    name: target.named.includes(sense.id) ? sense.name : "" })),
  othersThan(target, sense).length > 0 && editTool("Merge", target, { action: "rename", id: sense.id }, () => ({
    title: "Merge this sense into another", about: html("p", {}, named(sense)), senses: othersThan(target, sense) })));

editor.topicTools = (target, sense, topic) => html("span", { class: "tools" },
  tool("Read", () => readPosts(target, `${sense.id}:${topic.id}`)),
  target.review.movable_topics.includes(topic.id) && editTool("Move", target, { action: "move_topic", id: topic.id }, () => ({
    title: "Move this topic to another sense", about: html("p", {}, theirs(topic.name)),
    senses: othersThan(target, sense), prompt: "Or name a new sense" })));

editor.postTools = (target, post) => {
  const answer = target.review.answers.find(([id]) => id === post.id);
  return [
    answer && [" · ", html("b", {}, "your answer: ", theirs(answer[1]))], " ",
    editTool(answer ? "Change" : "Answer", target, { action: "answer", id: post.id }, () => ({
      title: "Which sense has this post?", about: postText(target, NO_SENSE, post.text),
      senses: choosable(target), prompt: "Or name a new sense" })),
    answer && [" ", tool("Forget", () => edit(target, { action: "forget", id: post.id }))],
  ];
};
