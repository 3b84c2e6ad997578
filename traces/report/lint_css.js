// Checks the syntax, property names and values of the style sheets that it is given.
const fs = require("fs");
const css = require("css-tree");

for (const file of process.argv.slice(2)) {
  const complain = (line, message) => {
    console.error(`${file}:${line}: ${message}`);
    process.exitCode = 1;
  };
  const tree = css.parse(fs.readFileSync(file, "utf8"), {
    positions: true,
    onParseError: (error) => complain(error.line, error.message),
  });
  css.walk(tree, (node) => {
    if (node.type !== "Declaration" || node.property.startsWith("--")) return;
    const { error } = css.lexer.matchDeclaration(node);
    // A value that holds a variable cannot be matched.
    if (error && !error.message.includes("var()")) complain(node.loc.start.line, error.message);
  });
}
