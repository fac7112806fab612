// Markdown as a chat's replies use it. The bundle has only these two of marked's classes: see scripts/plugins.mjs.
import { Lexer, type Token, Tokenizer, type TokenizerObject, type Tokens } from "marked";
import cjkFriendly from "marked-cjk-friendly";

/** Each gives `false` for the usual reading. */
const cjk = cjkFriendly().tokenizer as Required<TokenizerObject>;

class ReplyTokenizer extends Tokenizer {
  /** With no HTML, what follows a tag is still Markdown. */
  override html(): undefined {}

  /** A table's cell has no other way to break a line. */
  override tag(source: string): Tokens.Tag | undefined {
    const raw = source.match(/^<br\s*\/?>/i)?.[0];
    return raw ? ({ type: "br", raw } as never) : undefined;
  }

  override del(source: string, masked: string, before = ""): Tokens.Del | undefined {
    // 3~5 days is a range.
    if (!source.startsWith("~~")) return undefined;
    const token = cjk.del.call(this, source, masked, before);
    return token === false ? super.del(source, masked, before) : token;
  }

  override emStrong(source: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    // 20*30*40 is a size.
    if (/^\d\*\d/.test(before + source.slice(0, 2))) return undefined;
    const token = cjk.emStrong.call(this, source, masked, before);
    return token === false ? super.emStrong(source, masked, before) : token;
  }

  /** Japanese has no space to end a URL with. */
  override url(source: string): Tokens.Link | undefined {
    return super.url(source.match(/^[!-~]*/)?.[0] ?? "");
  }
}

export const lex = (text: string): Token[] =>
  Lexer.lex(text, { gfm: true, breaks: true, tokenizer: new ReplyTokenizer() });

/** Compiles the patterns, for a caller that is waiting on something else. */
export const warmUp = () => void lex("A **b** [c](d).\n\n- e\n- f");
