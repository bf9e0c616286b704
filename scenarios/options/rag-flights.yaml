format: 1
title: A question about flights goes to the inventory alone
why: >-
  Documents cannot know which seats are free.
source: constructed
setup: {rag: true}
turns:
  - say: ¿Hay vuelos el viernes?
    expect:
      tools: [consultar_inventario]
      only_tools: [consultar_inventario]
