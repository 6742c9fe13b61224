// The page of one target.

/** Below this many distinct posts, a result is called thin. */
const THIN = 50;
const FIRST_SENSES = 12;
const FIRST_POSTS = 3;

function targetPage(target) {
  const { full, senses } = target;
  const facts = [plural(target.posts, "post"),
    target.distinct < target.posts && `${number(target.distinct)} without copies`,
    plural(senses.length, "sense"),
    target.unlabelled > 0 && `${number(target.unlabelled)} with no label`];
  const cards = (some) => html("div", { class: "cards" }, some.map((sense) => senseCard(target, sense)));
  const smaller = senses.slice(FIRST_SENSES);
  return [
    html("a", { class: "back", href: "#" }, "← All targets"),
    html("div", { class: "title" }, html("h1", {}, theirs(target.target)), aside(facts.filter(Boolean).join(" · "))),
    remarks(target).map((remark) => html("p", { class: "note" }, remark)),
    senses.length > 0 && [shareBar(target), html("p", { class: "legend" }, legend(target, COLOURS))],
    full && html("div", { class: "cards figures" }, graphCard(target), timelineCard(target)),
    cards(senses.slice(0, FIRST_SENSES)),
    smaller.length > 0 && folded(plural(smaller.length, "smaller sense"), cards(smaller)),
    senses.length > 1 && full?.doubtful.length > 0 && card("Least certain posts",
      posts(full.doubtful.map(([id, post]) => postItem(target, senseOf(target, id), post, true)))),
    senses.length > 0 && nextSteps(target),
  ];
}

function legend(target, most) {
  const more = target.senses.length - most;
  return [target.senses.slice(0, most).map((sense) =>
    html("span", {}, badge(sense), " ", theirs(sense.name), " ", html("span", { class: "aside" }, percent(sense.share)))),
  more > 0 && html("span", { class: "aside" }, `and ${number(more)} more`)];
}

/** Why a result is poor, and what to try. */
function remarks(target) {
  const { note, distinct, senses } = target;
  const thin = distinct > 0 && distinct < THIN;
  return [
    note,
    !note && thin && `With only ${plural(distinct, "distinct post")}, these senses may be chance. Add more input, ` +
      "or name more forms of the word as one target, such as apple|apples.",
    !note && !thin && senses.length === 1 && (senses[0].merged ? "The names file merges all its senses into one."
      : "The method found no groups in the words around it. It may have one meaning in these posts; " +
        "if you know of another, add posts that have it, or try the default method with --senses 2."),
    senses.length > 0 && target.unlabelled > target.posts / 3 &&
      `${percent(target.unlabelled / target.posts)} of its posts have none of the words that tell its senses apart, ` +
      "so they have no label. More input, a larger --max-nodes or --filter stopwords gives more words.",
    target.posts > 0 && !target.full && "To keep this page small, only the most ambiguous and the most changed " +
      "targets are shown in full. senses.json has this one's typical posts; run it with --target to see it all.",
  ].filter(Boolean);
}

function senseCard(target, sense) {
  const word = ([text, weight]) => html("li", { title: `Weight ${weight.toFixed(2)}`,
    class: `${weight >= 0.5 ? "heavy" : ""} ${sense.medoids.includes(text) ? "medoid" : ""}` }, theirs(text));
  const examples = sense.examples.map((post) => postItem(target, sense, post, false));
  const clusters = sense.clusters.map((cluster) =>
    html("li", {}, html("span", { class: "aside" }, percent(cluster.share)), theirs(cluster.words.join(", "))));
  return html("section", { class: `card sense ${sense.colour}` },
    html("h2", {}, badge(sense), theirs(sense.name), html("span", { class: "share" }, percent(sense.share))),
    aside(plural(sense.posts, "post"), sense.merged && ` · merged with sense ${sense.merged.join(", ")}`),
    html("ul", { class: "words", "aria-label": "Its words" }, sense.words.map(word)),
    examples.length > 0 && [html("h3", {}, "Typical posts"), posts(examples.slice(0, FIRST_POSTS))],
    examples.length > FIRST_POSTS && folded("More posts", posts(examples.slice(FIRST_POSTS))),
    clusters.length > 1 && folded(plural(clusters.length, "topic"), html("ul", { class: "clusters" }, clusters)));
}

const posts = (items) => html("ul", { class: "posts" }, items);

/** A post, with the target in bold and its sense's words marked. */
function postItem(target, sense, post, withBadge) {
  const own = new Set(target.target.toLowerCase().replace(/\.[nvajr]$/, "").split(/[| ]/));
  const telling = new Set((sense.words ?? []).map(([word]) => word));
  const pieces = post.text.split(/(https?:\/\/\S+|[\p{L}\p{M}\p{N}]+)/u).map((piece) => {
    const word = piece.toLowerCase();
    if (/^https?:/.test(word)) return html("span", { class: "link" }, piece);
    return own.has(word) ? html("b", {}, piece) : telling.has(word) ? html("mark", {}, piece) : piece;
  });
  return html("li", { class: sense.colour }, html("p", { class: "text", dir: "auto" }, pieces),
    aside(withBadge && [badge(sense), " "], `confidence ${post.confidence.toFixed(2)} · id `, theirs(post.id)));
}

function nextSteps(target) {
  const forShell = (text) => (/^[\w.=]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  const lines = target.senses.slice(0, FIRST_SENSES).sort((a, b) => a.id - b.id).flatMap((sense) => {
    const name = target.named.includes(sense.id) ? sense.name : "";
    const words = sense.words.slice(0, 4).map(([word]) => word).join(", ");
    return [sense.id, ...(sense.merged ?? [])].map((id) => `${id} = ${JSON.stringify(name)}  # ${words}`);
  });
  const code = (text) => html("pre", { tabindex: 0 }, text);
  return html("section", { class: "card" }, folded("Name, merge or extract these senses",
    html("p", {}, "Put this in names.toml beside this page, fill in the names, and run again. " +
      "Senses with the same name are merged."),
    code([`[${JSON.stringify(target.target)}]`, ...lines].join("\n")),
    html("p", {}, "To keep only the posts of one sense, where DIR is this page's folder:"),
    code(`senseflow label INPUT --model DIR --keep=${forShell(`${target.target}=${target.senses[0].id}`)} --out kept.csv`)));
}
