messages:
  - {role: user, content: Order K-207 arrived broken.}
  - {role: assistant, content: I am sorry to hear that.}
  - {role: user, content: Please refund it.}
  - {role: assistant, tool_calls: [{name: issue_refund, arguments: {order: K-207, euros: 64}}]}
  - {role: tool, content: {id: re_7, object: refund}}
  - {role: assistant, content: The 64 euros are on their way back to you.}
