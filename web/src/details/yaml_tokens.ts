// Enough of YAML to colour what the server writes. Joined again, the tokens are the text.

export interface Token {
  text: string;
  kind?: "key" | "literal" | "mark";
}

const entry = /^(\s*(?:- )*)(?:("(?:[^"\\]|\\.)*"|[^\s"'#[{][^:]*(?::\S[^:]*)*?)(:)(?= |$))?(.*)$/s;
const literal = /^ *(true|false|null|-?\d+(\.\d+)?(e[-+]?\d+)?)$/;
const opensBlock = /^ *[|>][-+\d]*$/;

/** A list of tokens for each line. */
export function tokensOf(yaml: string): Token[][] {
  // While in a block of text, how far in its key began.
  let blockAfter: number | undefined;
  return yaml.split("\n").map((line): Token[] => {
    const depth = line.search(/\S/);
    if (blockAfter !== undefined && (depth < 0 || depth > blockAfter)) return [{ text: line }];
    blockAfter = undefined;
    if (line === "---" || line.startsWith("#", depth)) return [{ text: line, kind: "mark" }];
    const [, lead = "", key = "", colon = "", value = ""] = entry.exec(line) ?? [];
    const isBlock = opensBlock.test(value);
    if (isBlock) blockAfter = key ? lead.length : depth;
    const tokens: Token[] = [
      { text: lead, kind: "mark" },
      { text: key, kind: "key" },
      { text: colon, kind: "mark" },
      { text: value, kind: isBlock ? "mark" : literal.test(value) ? "literal" : undefined },
    ];
    return tokens.filter(({ text }) => text !== "");
  });
}
