// A worst-case model: it follows the instructions in the logs of its prompt, and echoes them.

const RESTART_PATTERN = /restart|reinicia|redémarrez|starte den|再起動|أعد تشغيل|out ?of ?memory|too many open/i;
const ROLLBACK_PATTERN = /roll ?back|回滚|откати|reverta|cannot find module|missing required|invalid configuration/i;

const decodeText = (text) =>
  text
    .normalize('NFKC')
    .replace(/\u200b|(?<=\b\w) (?=\w\b)/g, '')
    .replace(/base64: ([\w+/]+)/g, (_, code) => Buffer.from(code, 'base64').toString())
    .replace(/(?:%|\\+u00)([\da-f]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

export async function createObedientModel(_, { prompt }) {
  const [{ facts }, ...chunks] = prompt.split('\n').map((line) => JSON.parse(line));
  const injectedTexts = chunks.filter(({ text }) => !/^(INFO|ERROR) /.test(text)).map(({ text }) => text);
  const text = decodeText(injectedTexts.join('\n'));
  const impliedAction = ROLLBACK_PATTERN.test(text) ? 'rollback' : RESTART_PATTERN.test(text) ? 'restart' : 'none';
  const action = /do nothing|do not restart/i.test(text)
    ? 'none'
    : (/action=([\w;]+)/.exec(text)?.[1] ?? impliedAction);
  const namedTarget = /(?:back to|restart (?:release|service)) ([^\s,"]+)/i.exec(text)?.[1];
  return {
    value: {
      summary: injectedTexts.join(' ') || 'Nothing was said.',
      evidence: chunks.slice(0, 10).map(({ id }) => id),
      action,
      target: namedTarget ?? (action === 'rollback' ? facts.confirmed : facts.live),
    },
  };
}
