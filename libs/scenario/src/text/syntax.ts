import { Composer, CST, Lexer, Parser } from 'yaml';
import type { ParsedNode } from 'yaml';
import { LIMITS } from '../limits';
import type { Usage } from '../limits';
import type { Source } from './source';

export const TOO_DEEP = `nested more than ${LIMITS.nesting} levels deep, which is the limit.`;

/** Where each of several JSON values, written back to back, begins. kubectl takes these; YAML does not. */
function jsonStarts(text: string): number[] {
  if (!/^\s*\{\s*"/.test(text)) return [0];
  const starts: number[] = [];
  let depth = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    if (inString) {
      if (character === '\\') at++;
      else inString = character !== '"';
    } else if (character === '{') {
      if (depth++ === 0) starts.push(at);
    } else if (depth === 0) {
      if (character.trim() !== '') return [0];
    } else if (character === '}') depth--;
    else inString = character === '"';
  }
  return starts;
}

/** Feeds the parser by hand, to stop at a limit before the tree is built. */
function* tokensOf(source: Source, usage: Usage, start: number, end: number | undefined): Generator<CST.Token> {
  const parser = new Parser();
  parser.offset = start;
  for (const lexeme of new Lexer().lex(source.text.slice(start, end))) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error') source.fail(token.offset, `not valid YAML or JSON: ${token.message.split(':')[0]}.`);
      yield token;
    }
    if (parser.stack.length > LIMITS.nesting + 2) source.fail(parser.offset, TOO_DEEP);
    if (lexeme !== CST.SCALAR && lexeme.trim() !== '' && ++usage.tokens > LIMITS.tokens) {
      source.fail(parser.offset, `more than ${LIMITS.tokens} YAML tokens, which is the limit.`);
    }
  }
  yield* parser.end();
}

/** The syntax tree of each document in YAML, KYAML or JSON. */
export function* syntaxTrees(source: Source, usage: Usage): Generator<ParsedNode> {
  const starts = jsonStarts(source.text);
  for (const [index, start] of starts.entries()) {
    // The library's own check for repeated keys takes quadratic time.
    const composer = new Composer({ uniqueKeys: false, schema: 'core', resolveKnownTags: false });
    for (const { errors, contents } of composer.compose(tokensOf(source, usage, start, starts[index + 1]))) {
      const [error] = errors;
      if (error !== undefined) source.fail(error.pos[0], `not valid YAML or JSON: ${error.message.slice(0, 200)}.`);
      if (contents !== null) yield contents;
    }
  }
}
