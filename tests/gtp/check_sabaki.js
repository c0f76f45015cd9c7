// Drives `zero gtp` through Sabaki's own client library: a live analysis, then a whole game.
//
//   npm install --prefix /tmp/sabaki @sabaki/gtp@3.0.0
//   NODE_PATH=/tmp/sabaki/node_modules node tests/gtp/check_sabaki.js .venv/bin/zero

const assert = require('assert')
const {Command, Controller, ControllerStateTracker} = require('@sabaki/gtp')

const controller = new Controller(process.argv[2], ['gtp', '--simulations', '200', '--resign', '0'])

async function ask(text, onLine = () => {}) {
  const response = await controller.sendCommand(Command.fromString(text), ({line}) => onLine(line))
  assert(!response.error, `${text}: ${response.content}`)
  return response.content
}

async function analyse() {
  const totals = []
  await ask('kata-analyze B 50', line => {
    if (!line.startsWith('info ')) return
    totals.push([...line.matchAll(/visits (\d+)/g)].reduce((sum, found) => sum + +found[1], 0))
    if (totals.length === 4) ask('protocol_version')
  })
  assert(totals[3] > totals[0])
  console.log('visits in the live analysis:', totals.join(', '))
}

async function play(tracker) {
  const moves = []
  while (moves.slice(-2).join() !== 'pass,pass') {
    const answer = await ask(`kata-genmove_analyze ${'BW'[moves.length % 2]} 50`)
    moves.push(answer.match(/^play (\S+)$/m)[1])
    assert(moves.length < 300)
  }
  assert.equal(tracker.state.history.length, moves.length)
  console.log(`a game of ${moves.length} moves:`, await ask('final_score'))
  // As when the user steps back in the game tree.
  await tracker.sync({history: tracker.state.history.slice(0, 20)})
  console.log(await ask('showboard'))
}

async function main() {
  controller.on('stderr', ({content}) => assert.fail(`on standard error: ${content}`))
  const tracker = new ControllerStateTracker(controller)
  controller.start()
  console.log(await ask('name'), await ask('version'))
  await tracker.sync({komi: 7.5, boardsize: [9, 9], history: []})
  await analyse()
  await play(tracker)
  await controller.stop()
}

main()
