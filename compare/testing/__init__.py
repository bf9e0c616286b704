"""`compare test`: a recording is played on a subject, once without faults and then with each.

A test passes through these modules, in this order.

    project, job        which recordings are played, and on what
    workload            a recording's effects, and the points where a fault can strike
    sweep               the baseline, then a run for each strike that `planning` chooses
    subjects            what is played on: `own_program`, or an impl from the lab
    play                one run. It answers with `model`, which may show `carelessness`, and
                        matches writes to calls by `attribution`
    conversation        the user's side of it, through a `client`: messages, two at once in `race`,
                        the answers that `approvals` judges, and those of a `second_user`
    watching, effects   how effects are seen, and how often each happened
    rules               the verdict, from the run's events and the `baseline`. Those about writes
                        are `effect_rules`, with `arguments`, and those about the reply are `told`
    runs, saved         the verdict as one of the `rows`, with `remedies`; the document of all rows
    expected            the verdicts that a team has kept, against which the rows are held
    telling, hints      a row in words; why a program could not be tested

They stand on five packages.

    recordings          reads a conversation from a file, and makes the stand-in's script of it
    programs            starts a user's program, fences it in, and sends it messages
    services            the fronts through which its writes pass, and their ledger
    recipes             the lines that a failure prints as its fix
    capture             `compare record`

Under pytest, `plugin`, `marked`, `scripted_model` and `callables` take the place of the job, the
sweep and the subject. `by_hand` serves the model alone, for `compare serve`.

A new fault goes in `compare.core.faults.records`, and no module here knows one by name. If it needs
a new hold on the agent, add that to `AtTool` or `AtDelivery`, and name it as an `Ability`, so that
a subject can say that it lacks it. Give it a flawed and a fixed twin in `tests/testing/twins`.
A new way to fail is a function in `rules`, with its words in `compare.core.evidence.breaches` and
its fix in `remedies`.
"""
