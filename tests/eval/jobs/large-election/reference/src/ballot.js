const form = document.querySelector('form');
const candidates = JSON.parse(form.dataset.candidates);
let ranking = [];

function button(textContent, next, disabled = false) {
  const element = Object.assign(document.createElement('button'), { type: 'button', textContent, disabled });
  element.addEventListener('click', () => show(next));
  return element;
}

function rankedItem(name, at) {
  const others = ranking.toSpliced(at, 1);
  const item = document.createElement('li');
  item.append(
    `${name} `,
    button(`Move ${name} up`, others.toSpliced(at - 1, 0, name), at === 0),
    button(`Remove ${name}`, others),
  );
  return item;
}

function show(next) {
  ranking = next;
  form
    .querySelector('#candidates')
    .replaceChildren(
      ...candidates.map((name) => button(`Rank ${name}`, [...ranking, name], ranking.includes(name))),
    );
  form.querySelector('#ranking').replaceChildren(...ranking.map(rankedItem));
  form.elements.cast.disabled = !ranking.length;
}

async function cast() {
  const body = JSON.stringify({ code: form.elements.code.value.trim(), ranking });
  const { error = '' } = await fetch(form.action, { method: 'POST', body })
    .then((response) => response.json())
    .catch(() => ({ error: 'The server cannot be reached' }));
  form.querySelector('[role=alert]').textContent = error;
  form.querySelector('[role=status]').textContent = error ? '' : 'Ballot recorded';
  if (error) return;
  form.reset();
  show([]);
}

form.addEventListener('submit', (event) => {
  event.preventDefault();
  void cast();
});

show([]);
