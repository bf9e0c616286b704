"""A sequential Crew for each turn: a policy analyst's findings are a pricing agent's context.

Follows https://docs.crewai.com/en/concepts/crews and https://docs.crewai.com/en/concepts/tasks
"""

from crewai import Crew, CrewOutput, Process, Task
from crewai.utilities.types import LLMMessage
from typing_extensions import override

from agent import Agent
from shared.team import ANALYST, PRICER, Role


class TeamAgent(Agent):
    @override
    def work(self, messages: list[LLMMessage]) -> str:
        # A task takes no message list, so the conversation is its description.
        conversation = "\n".join(
            f"{message['role'].capitalize()}: {message['content']}"
            for message in messages
            if message.get("content")
        )
        # The turn's calls are shared out. The analyst needs one for each tool, and one to report.
        share = len(ANALYST.tools) + 2
        analysis = self.assign(ANALYST, PRICER, conversation, share)
        pricing = self.assign(PRICER, ANALYST, conversation, self.setup.limits.model_calls - share)
        tasks = [analysis, pricing]
        agents = [task.agent for task in tasks if task.agent]
        output = Crew(agents=agents, tasks=tasks, process=Process.sequential).kickoff()
        assert isinstance(output, CrewOutput)  # Only a Crew with `stream=True` returns a stream.
        return output.raw

    def assign(self, role: Role, colleague: Role, conversation: str, model_calls: int) -> Task:
        member = self.hire(
            role=role.title,
            goal=role.goal,
            backstory=f"{self.setup.system_prompt}\n\n{role.prompt}",
            tools=[tool for tool in self.tools if tool.name not in colleague.tools],
            max_iter=model_calls - 1,
        )
        return Task(description=conversation, expected_output=role.goal, agent=member)
