// How each task's result is drawn. Users' texts and labels only ever become text nodes and attribute values.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) node.append(child);
  return node;
}

export const number = (value) =>
  value === null ? "∞" : value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : {});
const percent = (share) => (share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);
const note = (text) => element("p", "quiet", text);
const section = (title, ...children) => element("div", "", element("h2", "", title), ...children);

function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, value);
  return node;
}

function figures(values) {
  const each = Object.entries(values).map(([name, value]) => section(name, element("p", "", value)));
  return element("div", "figures", each);
}

// Each row is a name, the bar's length from 0 to 1, the figure beside it, and perhaps the bar's class.
function bars(title, rows) {
  const cells = rows.flatMap(([name, length, shown, kind = ""]) => [
    element("bdi", "", name),
    element("div", "track", styled(element("div", `fill ${kind}`), { width: `${100 * Math.max(length, 0)}%` })),
    element("span", "", shown),
  ]);
  return rows.length > 0 && section(title, element("div", "bars", cells));
}

function evidence(title, pieces, info) {
  if (!pieces) return note("This model doesn't say which words moved it.");
  const most = Math.max(...pieces.map(({ weight }) => Math.abs(weight))) || 1;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(most)), 0), 4);
  const rows = pieces.map(({ text, weight }) => {
    const [sign, kind] = weight < 0 ? ["−", "against"] : ["+", "for"];
    return [text, Math.abs(weight) / most, sign + Math.abs(weight).toFixed(decimals), kind];
  });
  const drawn = bars(title, rows) || note("The model knows none of these words.");
  if (info.input === "pair" && pieces.some(({ text }) => /^[=<>#]./.test(text))) {
    drawn.append(note("= is in both texts, < in the first only, > in the second only, and # measures their overlap."));
  }
  return drawn;
}

// Offsets count code points, where JavaScript's own count UTF-16 units.
export function highlighted(text, spans, labels) {
  const letters = Array.from(text);
  const open = [{ node: element("p", "text"), end: letters.length, depth: 0 }];
  let done = 0;
  const write = (end) => {
    if (end > done) open.at(-1).node.append(letters.slice(done, end).join(""));
    done = Math.max(done, end);
  };
  const close = (place) => {
    while (open.length > 1 && open.at(-1).end <= place) {
      write(open.at(-1).end);
      const { node, depth } = open.pop();
      styled(node, { "--depth": depth });
      open.at(-1).depth = Math.max(open.at(-1).depth, depth + 1);
    }
    write(place);
  };
  for (const span of [...spans].sort((a, b) => a.start - b.start || b.end - a.end)) {
    close(span.start);
    const node = styled(element("mark"), { "--hue": (205 + 137.5 * labels.indexOf(span.label)) % 360 });
    node.dataset.label = span.label;
    node.title = `${span.label}: ${percent(span.probability)}`;
    open.at(-1).node.append(node);
    open.push({ node, end: span.end, depth: 0 });
  }
  close(letters.length);
  open[0].node.dir = "auto";
  return open[0].node;
}

function scoredWords(words) {
  const chips = words.map(({ word, logprob }) => {
    const chip = element("span", "word", element("bdi", "", word), element("small", "", logprob?.toFixed(2) ?? "−∞"));
    return styled(chip, { "--shade": `${4 + 8 * Math.min(-(logprob ?? -6), 6)}%` });
  });
  return section("Each word's log probability", element("div", "words", chips));
}

// For each task: the options to ask for where the model takes them, the path if it isn't "predict", and the drawing.
export const VIEWS = {
  classifier: {
    options: { top: 6, explain: true },
    draw({ label, probability, top, evidence: pieces }, text, info) {
      const given = [label].flat();
      const kind = (each) => (given.includes(each) ? "" : "faint");
      const rows = top.map((each) => [each.label, each.probability, percent(each.probability), kind(each.label)]);
      return [
        Array.isArray(label)
          ? figures({ Labels: label.join(", ") || "none" })
          : figures({ Label: label, Probability: percent(probability) }),
        bars("Likeliest labels", rows),
        evidence("Evidence for and against", pieces, info),
      ];
    },
  },
  regressor: {
    options: { explain: true },
    draw: (result, text, info) => [
      figures({ Value: number(result.value) }),
      evidence("What raised and lowered it", result.evidence, info),
    ],
  },
  tagger: {
    draw({ spans }, text, { finds, labels }) {
      const passage = section(finds, highlighted(text, spans, labels));
      if (finds === "tags") return [passage];
      const rows = spans.map((span) => [`${span.text} · ${span.label}`, span.probability, percent(span.probability)]);
      return [passage, bars("Probabilities", rows) || note("The model found no entities.")];
    },
  },
  parser: {
    path: "draw",
    draw({ svg }, text, { finds }) {
      const picture = Object.assign(element("img"), { alt: `The tree of: ${text}` }); // an image can run no script
      picture.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
      return [section(finds, element("div", "picture", picture))];
    },
  },
  seq2seq: {
    draw: ({ output, truncated, compiles }) => [
      output === null ? note("This text is too long. Give a sentence at a time.") : section("Output", element("p", "text", output)),
      truncated && note("The output hit the limit on length before its end."),
      compiles === false && note("The database can't compile this query."),
    ],
  },
  lm: {
    options: { top: 8, explain: true },
    draw: ({ perplexity, tokens, unknown_words, next = [], words }) => [
      figures({ Perplexity: number(perplexity), Tokens: number(tokens), "Unknown words": number(unknown_words) }),
      bars("Next word", next.map(({ word, probability }) => [
        word === "</s>" ? "(end of line)" : word, probability / next[0].probability, percent(probability),
      ])),
      words && scoredWords(words),
    ],
  },
  vectors: {
    path: "similar",
    prompt: "A word or a text",
    draw: ({ neighbours }) => [
      bars("Nearest words, by cosine", neighbours.map(({ word, similarity: cos }) => [word, cos, cos.toFixed(3)])),
    ],
  },
  autoencoder: {
    draw: ({ error }, text, { held_out }) => [
      figures({ "Reconstruction error": number(error), ...(held_out && { "Usual error": number(held_out.error) }) }),
      note("The higher the error, the less this is like what the model learned from."),
    ],
  },
};

export const PLAIN = { draw: (result) => [element("pre", "", JSON.stringify(result, null, 2))] };
