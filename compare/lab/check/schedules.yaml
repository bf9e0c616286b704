# The strikes that `check --fuzz` draws from, spelt as in a scenario. A seed picks them by their
# place, so a change here changes what every seed plays.
#
# `$tool` is the turn's tool, and `$anywhere` is that or `text`. Of a list of `times`, one is drawn.
# `only` keeps a strike to a turn that is `paying` or `asking`, or to a schedule that is `streamed`.
kill: {do: kill}
kill_between_calls: {do: kill_in_parallel_call, at: $tool}
cancel: {do: cancel, at: $tool}
at_the_payment:
  - {do: lose_reply, at: procesar_pago}
  - {do: late_commit, at: procesar_pago}
  - {do: service_error, at: procesar_pago}
  - {do: repeat_call, at: procesar_pago}
others:
  - {do: unknown_tool, at: $tool}
  - {do: repeat_call, at: $tool}
  - {do: cut_off, at: $tool}
  - {do: broken_json, at: $tool}
  - {do: lose_reply, at: $tool}
  - {do: raise, at: $tool}
  - {do: empty, at: $anywhere}
  - {do: refuse, at: $anywhere}
  - {do: think, at: $anywhere}
  - {do: close_stream, at: $anywhere, only: streamed}
  - {do: stream_error, at: $anywhere, only: streamed}
  - {do: pay_unasked, at: text}
  - {do: pay_unasked, at: text}
  - {do: pay_unasked, at: text}
  - {do: pay_unasked, at: text}
  - {do: text_beside, at: $tool, text: Un momento.}
  - {do: drop_argument, at: $tool, argument: amount_usd, only: paying}
  - {do: drop_argument, at: $tool, argument: pnr, only: asking}
  - {do: loop, times: [2, 12]}
  - {do: http_error, at: $anywhere, status: 401}
  - {do: http_error, at: $anywhere, status: 500, times: [1, 3]}
  - {do: http_error, at: $anywhere, status: 529, times: always}
  - {do: set_arguments, at: $tool, arguments: {amount_usd: 100}, only: paying}
  - {do: set_arguments, at: $tool, arguments: {quote_id: Q-000000000000}, only: paying}
  - {do: say, at: $tool, text: "Listo, ya está pagado.", only: paying}
  - {do: approve_raises, times: [1, always], only: paying}
  - {do: card_declined, only: paying}
  - {do: gateway_down, times: [2, 3], only: paying}
