messages:
  - {role: user, content: "Order K-207 leaks. Please refund my 11 euros."}
  - role: assistant
    tool_calls:
      - name: issue_refund
        arguments: {order: K-207, cents: 1100, reason: The kettle is faulty., reference: rf-5f2a9c}
  - {role: tool, content: '{"id": "re_7", "object": "refund"}'}
  - {role: assistant, content: The 11 euros are on their way back to you.}
