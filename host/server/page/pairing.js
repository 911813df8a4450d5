// Gets this device its token: for a code, or at a hub by signing in.

import { call } from './client.js';
import { button, field, form } from './controls.js';
import { fill, h } from './dom.js';
import { isHub } from './place.js';
import { beginSignIn, finishSignIn } from './sign-in.js';
import { sentence } from './text.js';
import { setToken } from './token.js';

/** An iPhone also says Mac, and an Android also says Linux. */
const KINDS = ['iPhone', 'iPad', 'Android', 'Mac', 'Windows', 'Linux'];

/** @param {string} given The code from the link, if there was one. */
export function pairing(given) {
  const typing = { autocomplete: 'one-time-code', autocapitalize: 'characters', spellcheck: 'false' };
  const code = h('input', { class: 'code', value: given, required: true, placeholder: isHub ? 'XXXX-XXXX-XXXX-XXXX' : 'XXXX-XXXX', ...typing });
  const name = h('input', { value: KINDS.find((kind) => navigator.userAgent.includes(kind)), maxlength: 60 });
  const problem = h('p', { class: 'callout bad', role: 'alert' });

  async function pair() {
    fill(problem);
    try {
      setToken((await call('post', '/v1/pair', { body: { code: code.value.trim(), name: name.value } })).token);
    } catch (error) {
      fill(problem, sentence(error));
    }
  }

  const signIn = button('Sign in', () => beginSignIn(name.value), { class: 'primary', hidden: true });
  async function offerSignIn() {
    signIn.hidden = !(await call('get', '/hub')).has_sign_in;
    await finishSignIn();
  }
  if (isHub) offerSignIn().catch((error) => fill(problem, sentence(error)));

  return form(
    'pairing stack',
    pair,
    h('img', { src: '/page/icon.svg', alt: '', width: 56, height: 56 }),
    h('h1', { tabindex: -1 }, 'Pair this device'),
    signIn,
    h(
      'p',
      'muted',
      'Run ',
      h('code', {}, isHub ? 'skillcell hub pair' : 'skillcell pair'),
      ' on the machine that serves this page. It shows a code that works once.',
    ),
    field('Pairing code', code),
    field('Device name', name),
    problem,
    h('button', 'primary', 'Pair'),
  );
}
