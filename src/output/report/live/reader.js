// The card that lists and searches all of a target's posts.

const reader = {
  /** The name of the target whose posts are listed. */
  target: null,
  /** Counts searches, so that a slow answer to an old one is dropped. */
  searches: 0,
  words: html("input", { type: "search", placeholder: "Search these posts", "aria-label": "Search these posts",
    oninput: () => listPosts() }),
  /** Its values are "" for all posts, a sense's id, or "SENSE:TOPIC". */
  group: html("select", { "aria-label": "Sense or topic", onchange: () => listPosts() }),
  order: html("select", { "aria-label": "Order", onchange: () => listPosts() },
    Object.entries({ random: "In random order", least_certain: "Least certain first", most_certain: "Most certain first" })
      .map(([value, text]) => html("option", { value }, text))),
  count: html("span", { class: "aside", role: "status" }),
  list: html("ul", { class: "posts" }),
  more: button({ hidden: "", onclick: () => listPosts(reader.list.children.length + 1, true) }, "Show more"),
};

const readerBox = html("section", { id: "reader", class: "card" },
  html("div", { class: "heading" }, html("h2", {}, "All posts"), reader.count),
  html("div", { class: "tools" }, reader.words, reader.group, reader.order), reader.list, reader.more);

/** Lists at least `least` of the posts that fit, if there are as many. `extending` keeps those already listed. */
async function listPosts(least = 1, extending = false) {
  const [target, search] = [current, ++reader.searches];
  const [sense, topic] = reader.group.value.split(":").map((id) => (id === "" ? null : Number(id)));
  const query = { target: target.target, sense, topic, words: reader.words.value, order: reader.order.value };
  const items = extending ? [...reader.list.children] : [];
  let total = Infinity;
  try {
    while (items.length < Math.min(least, total)) {
      const found = await ask("/posts", { ...query, skip: items.length });
      if (search !== reader.searches) return;
      total = found.total;
      items.push(...found.posts.map((post) => postItem(target, post, true)));
    }
  } catch (error) {
    showProblem(error.message);
    return;
  }
  refill(reader.list, items);
  refill(reader.count, plural(total, "different post"));
  reader.more.hidden = items.length >= total;
}

function readPosts(target, group) {
  reader.group.value = group;
  reader.words.value = "";
  listPosts();
  readerBox.scrollIntoView();
  reader.words.focus({ preventScroll: true });
}

editor.bottom = (target) => {
  const isSame = reader.target === target.target;
  const chosen = isSame ? reader.group.value : "";
  if (!isSame) {
    reader.target = target.target;
    reader.words.value = "";
    refill(reader.list);
  }
  const option = (value, text) => html("option", { value }, text);
  refill(reader.group, option("", "All senses"), target.senses.map((sense) => [
    option(sense.id, `${sense.id} ${sense.name}`),
    sense.clusters.length > 1 && sense.clusters.map((topic) => option(`${sense.id}:${topic.id}`, `\u2003${topic.name}`)),
  ]), target.unlabelled > 0 && option(0, "No sense"));
  reader.group.value = chosen;
  if (reader.group.selectedIndex < 0) reader.group.value = "";
  listPosts(Math.max(1, reader.list.children.length));
  return target.posts > 0 && readerBox;
};
