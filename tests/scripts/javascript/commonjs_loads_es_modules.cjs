console.log(require('./siblings/shout.mjs').shout('required'));
import('./siblings/shout.mjs').then(({ shout }) => console.log(shout('imported')));
