import { describe, expect, test } from 'vitest';
import { refuse, says } from '../testing/replies.ts';
import { outcomeOf, testEndpoint } from '../testing/test-endpoint.ts';

describe('a picture', () => {
  const picture = { id: 'p', name: 'shot.png', mediaType: 'image/png', width: 30, height: 25 };
  const pictures = new Map([['p', 'QUJD']]);
  const history = [
    { role: 'user', content: 'Go.' },
    {
      role: 'assistant',
      content: '',
      calls: ['a', 'b'].map((id) => ({ id, name: 'list_files', arguments: {} })),
    },
    { role: 'tool', callId: 'a', ok: true, content: 'one', pictures: [picture] },
    { role: 'tool', callId: 'b', ok: true, content: 'two' },
  ];

  test.for([
    ['chat', { type: 'image_url', image_url: { url: 'data:image/png;base64,QUJD' } }],
    ['responses', { type: 'input_image', image_url: 'data:image/png;base64,QUJD' }],
    ['messages', { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'QUJD' } }],
  ])('follows all results of its turn in %s', async ([api, part]) => {
    await using server = await testEndpoint(says('Hi'));
    await server.call({ endpoint: { api }, history, pictures });
    const { messages, input } = server.requests[0].body;
    expect((messages ?? input).at(-1).content.at(-1)).toMatchObject(part);
  });

  test('gives way to later ones where the endpoint limits their number', async () => {
    await using server = await testEndpoint(
      refuse(400, 'At most 1 image(s) may be provided in one request.'),
    );
    const two = [{ ...history[0], pictures: [{ ...picture, name: 'old.png' }] }, ...history.slice(1)];
    const { learned } = outcomeOf('adapt', await server.call({ history: two, pictures }));
    await server.call({ history: two, pictures, profile: learned });
    expect(JSON.stringify(server.requests[1].body).match(/QUJD|\w+.png is not shown/g)).toEqual([
      'old.png is not shown',
      'QUJD',
    ]);
  });

  test.for([
    [400, 'Invalid content type. image_url is only supported by certain models.'],
    [400, 'messages[3].content must be a string'],
    [400, 'unknown variant `image_url`, expected `text`'],
    [400, 'm is not a multimodal model'],
    [404, 'No endpoints found that support image input'],
    [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
  ])('is left out, with a note, after %i %s', async ([status, message]) => {
    await using server = await testEndpoint(refuse(status, message));
    const { learned } = outcomeOf('adapt', await server.call({ history, pictures }));
    await server.call({ history, pictures, profile: learned });
    expect(JSON.stringify(server.requests[1].body)).not.toContain('QUJD');
    expect(JSON.stringify(server.requests[1].body)).toContain('shot.png is not shown');
  });
});
