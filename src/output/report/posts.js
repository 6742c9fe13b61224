// Posts, with the target in bold and their sense's words marked.

/** Links, mentions and words. */
const PIECES = /(https?:\/\/\S+|@\w+|[\p{L}\p{M}\p{N}]+)/u;
const RIGHT_TO_LEFT = /[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}\p{Script=Nko}]/u;

/** The direction of most of a post's words. Browsers go by the first letter, which is often that of RT or @name. */
function directionOf(pieces) {
  const words = pieces.filter((piece) => /^\p{L}/u.test(piece) && !/^(RT$|https?:)/.test(piece));
  const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word));
  return leftward.length > 0 && 2 * leftward.length >= words.length ? "rtl" : "ltr";
}

function postText(target, sense, text) {
  const forms = target.target.toLowerCase().replace(/\.[nvajr]$/, "").split(/[^\p{L}\p{M}\p{N}*]+/u).filter(Boolean);
  const isOwn = (word) => forms.some((form) => (form.endsWith("*") ? word.startsWith(form.slice(0, -1)) : word === form));
  const telling = new Set(sense.words.map(([word]) => word));
  const pieces = text.split(PIECES);
  const marked = (piece) => {
    const word = piece.toLowerCase();
    if (isOwn(word.replace(/^@/, ""))) return html("b", {}, theirs(piece));
    if (/^(https?:|@\w)/.test(word)) return html("span", { class: "link", dir: "ltr" }, piece);
    return telling.has(word) ? html("mark", {}, piece) : piece;
  };
  return html("p", { class: "text", dir: directionOf(pieces) }, pieces.map(marked));
}

/** A post, above its topic, its confidence and its id. `withSense` is for a list of several senses' posts. */
function postItem(target, post, withSense = false) {
  const sense = senseOf(target, post.sense);
  const topic = sense.clusters.length > 1 && topicOf(target, post.topic);
  return html("li", { class: sense.colour }, postText(target, sense, post.text),
    aside(withSense && [named(sense), " · "], topic && [theirs(topic.name), " · "],
      post.sense > 0 && `confidence ${post.confidence.toFixed(2)} · `, post.copies > 1 && `${number(post.copies)} copies · `,
      "id ", theirs(post.id), editor.postTools?.(target, post)));
}

/** The first few of some posts, and the others folded away. */
function postList(target, posts, first, withSense = false) {
  const list = (some) => html("ul", { class: "posts" }, some.map((post) => postItem(target, post, withSense)));
  const others = posts.slice(first);
  return [list(posts.slice(0, first)), others.length > 0 && folded(plural(others.length, "more post"), list(others))];
}
