import shout from 'made-up-shout';

console.log(shout('hello'));
