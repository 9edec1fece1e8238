// Ask about one image at a time, beginning with those whose names would teach most.

import { get } from './api.js';
import { hideCard, showCard } from './card.js';
import { addCommands } from './commands.js';
import { $, counted, turns } from './dom.js';
import { addView } from './navigation.js';
import { change, imageUrl, onChange } from './store.js';

const beginTurn = turns();
const skipped = new Set();
let current;
let numAnswers = 0;

async function answer(action, content) {
  numAnswers += 1;
  if (!(await change(action === 'name' ? 'answer' : action, content))) numAnswers -= 1;
}

async function ask(action) {
  const [isLatest, message] = [beginTurn(), $('#question-message')];
  if (action === 'open') {
    skipped.clear();
    hideCard($('#question'));
    message.textContent = 'Loading…';
  }
  const open = (await get('questions')).filter(row => !skipped.has(row));
  if (!isLatest()) return;
  // A change from elsewhere does not swap the image under the user's fingers.
  if (action || !open.includes(current)) [current] = open;
  $('#question-count').textContent = numAnswers
    ? `${counted(numAnswers, 'answer')} since the last sorting. Sort again to let similar images follow.`
    : 'The images whose names would teach most come first.';
  if (current === undefined) {
    hideCard($('#question'));
    message.textContent = skipped.size
      ? 'You have skipped all that is left. Press Q to see it again.'
      : 'Every image is checked.';
    return;
  }
  await showCard($('#question'), current, false, answer);
  message.textContent = '';
  if (open.length > 1) new Image().src = imageUrl(open[1], 'large');
}

function skip() {
  skipped.add(current);
  return ask('skip');
}

addView('questions', ask);
onChange(action => {
  if (action === 'sort') numAnswers = 0;
  if (action === 'undo') numAnswers = Math.max(0, numAnswers - 1);
});
addCommands('Questions', ['questions'], {
  skip: {
    keys: ['Space', 'ArrowRight'],
    help: 'Skip this question',
    run: () => current === undefined || skip(),
  },
});
