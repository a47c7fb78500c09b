import { Document, isScalar, visit } from "yaml";

/** The server's reader refuses these raw, or takes them for the end of a line. */
const unprintable = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Block style, but for short lists of plain words. */
export function yamlOf(fields: object): string {
  const document = new Document(fields, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== "string") return;
      const hasOddSpace = /\t|(^|\n) *\n$|^\s/.test(node.value);
      if (hasOddSpace || node.value.search(unprintable) >= 0) node.type = "QUOTE_DOUBLE";
    },
    Seq(_, node) {
      const isWord = (item: unknown) =>
        isScalar(item) && /^[\w.+-]{1,20}$/.test(String(item.value));
      node.flow = node.items.length <= 12 && node.items.every(isWord);
    },
  });
  return document
    .toString({ lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false })
    .replace(unprintable, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
