openapi: 3.0.3
info:
  title: snagwatch
  version: "1"
  description: >-
    The read-only routes of `snagwatch serve` and `snagwatch watch --listen`. Keys may be added under the same version.
    All text has been redacted, and is still untrusted.
security:
  - token: []
paths:
  /healthz:
    get:
      operationId: health
      summary: Whether cycles finish on schedule
      security: []
      responses:
        "200":
          description: They do, or the first is under way.
          content: {application/json: {schema: {$ref: '#/components/schemas/Liveness'}}}
        "503":
          description: They have stopped, none has run, or the state cannot be read.
          content: {application/json: {schema: {$ref: '#/components/schemas/Liveness'}}}
        "403": {$ref: '#/components/responses/Foreign'}
  /metrics:
    get:
      operationId: metrics
      summary: Gauges for Prometheus
      responses:
        "200":
          description: The text exposition format.
          content: {text/plain: {schema: {type: string}}}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "500": {$ref: '#/components/responses/Failed'}
  /v1/status:
    get:
      operationId: status
      summary: The last and next cycle, the last error, and each live session's health
      parameters:
        - {$ref: '#/components/parameters/host'}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/offset'}
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: '#/components/schemas/Status'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "404": {$ref: '#/components/responses/NoHost'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/findings:
    get:
      operationId: listFindings
      summary: Findings
      parameters:
        - {name: q, in: query, schema: {type: string, maxLength: 200}, description: "Words, and phrases in double quotes, that must all occur in what a finding shows."}
        - {name: status, in: query, schema: {type: string, enum: [open, new, ongoing, escalating, regressed, muted, resolved, all]}, description: "Open by default."}
        - {name: severity, in: query, schema: {$ref: '#/components/schemas/Severity'}, description: "This bad or worse."}
        - {name: kind, in: query, schema: {type: string, maxLength: 200}, description: "A kind, or a pattern like session.*"}
        - {name: sort, in: query, schema: {type: string, enum: [worst, recent, count]}, description: "Worst by default."}
        - {$ref: '#/components/parameters/host'}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/offset'}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: '#/components/schemas/Findings'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "404": {$ref: '#/components/responses/NoHost'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/findings/{id}:
    get:
      operationId: getFinding
      summary: One finding, open or not
      parameters:
        - {$ref: '#/components/parameters/id'}
        - {$ref: '#/components/parameters/host'}
      responses:
        "200":
          description: The finding.
          content: {application/json: {schema: {$ref: '#/components/schemas/OneFinding'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Ambiguous'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/sessions:
    get:
      operationId: listSessions
      summary: Sessions and sub-agents, the latest first
      parameters:
        - {name: agent, in: query, schema: {type: string, enum: [claude, codex, copilot, gemini, opencode]}, description: "Only this agent's."}
        - {name: state, in: query, schema: {type: string, enum: [working, waiting, idle, stalled, died, ended]}, description: "Only those in this state."}
        - {name: project, in: query, schema: {type: string, maxLength: 200}, description: "Only this repository's."}
        - {$ref: '#/components/parameters/host'}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/offset'}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: '#/components/schemas/Sessions'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "404": {$ref: '#/components/responses/NoHost'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/proposals:
    get:
      operationId: listProposals
      summary: Proposed fixes, the oldest first
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [pending, approved, pushed, merged, deployed, withdrawing, withdrawn, rejected, closed, stale]}, description: "Only those in this state."}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/offset'}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: '#/components/schemas/Proposals'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/proposals/{id}:
    get:
      operationId: getProposal
      summary: One proposal with its diff, proof and audit log
      parameters:
        - {$ref: '#/components/parameters/id'}
      responses:
        "200":
          description: The proposal.
          content: {application/json: {schema: {$ref: '#/components/schemas/OneProposal'}}}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "404": {$ref: '#/components/responses/NotFound'}
        "409": {$ref: '#/components/responses/Ambiguous'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
  /v1/hosts:
    get:
      operationId: listHosts
      summary: The fleet's hosts by name, or none outside a fleet
      parameters:
        - {name: state, in: query, schema: {type: string, enum: [reporting, degraded, silent, away]}, description: "Only those in this state."}
        - {$ref: '#/components/parameters/limit'}
        - {$ref: '#/components/parameters/offset'}
      responses:
        "200":
          description: One page.
          content: {application/json: {schema: {$ref: '#/components/schemas/Hosts'}}}
        "400": {$ref: '#/components/responses/BadQuery'}
        "401": {$ref: '#/components/responses/NoToken'}
        "403": {$ref: '#/components/responses/Foreign'}
        "500": {$ref: '#/components/responses/Failed'}
        "503": {$ref: '#/components/responses/NoFleet'}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}, description: "Any unique prefix."}
    host: {name: host, in: query, schema: {type: string, maxLength: 63}, description: "Only the share of the fleet's host of this name."}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
    offset: {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
  responses:
    BadQuery:
      description: A parameter is unknown, repeated or out of range.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    NoToken:
      description: The token is missing or wrong.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Foreign:
      description: The Host or Origin header is not this server's.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    NotFound:
      description: No id starts so, or the fleet has no such host.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    NoHost:
      description: The fleet has no such host, or there is no fleet.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    NoFleet:
      description: The answer needs the fleet's database, which is away or refuses this host.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Ambiguous:
      description: Several ids start so.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
    Failed:
      description: The state cannot be read.
      content: {application/json: {schema: {$ref: '#/components/schemas/Error'}}}
  schemas:
    Severity: {type: string, enum: [info, warning, critical]}
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string}
    Liveness:
      type: object
      required: [cycles]
      properties:
        cycles: {type: string, enum: [running, starting, stopped, never, unknown]}
    Status:
      type: object
      required: [schema, now, total, next, cycles, schedule, last_cycle, next_cycle, last_error, open_findings, unreadable_sources, model_error, sessions]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        total: {type: integer, description: "How many there are on all pages."}
        next: {type: string, nullable: true, description: "The path and query of the next page."}
        cycles: {type: string, enum: [running, starting, stopped, never]}
        schedule: {type: string}
        last_cycle: {type: string, format: date-time, nullable: true}
        next_cycle: {type: string, format: date-time, nullable: true, description: "Null unless a watch is running."}
        last_error: {$ref: '#/components/schemas/Failure'}
        open_findings: {type: integer}
        unreadable_sources: {type: integer}
        model_error: {type: string}
        sessions: {type: array, items: {$ref: '#/components/schemas/Session'}, description: "The live ones. The paging is theirs."}
        fleet: {$ref: '#/components/schemas/FleetStatus'}
    FleetStatus:
      type: object
      description: Absent outside a fleet. With an error, the counts are 0 and the rest of the status is this host's alone.
      required: [host, error, refused, reporting, degraded, silent, away, with_unreadable_sources, sessions_left_out]
      properties:
        host: {type: string, description: "The name of the host that answers, or empty if it has never reported."}
        error: {type: string, description: "Why the fleet cannot be used, or empty."}
        refused: {type: boolean, description: "Waiting will not cure the error."}
        reporting: {type: integer}
        degraded: {type: integer, description: "Hosts that report, but read nothing or have lost a source."}
        silent: {type: integer}
        away: {type: integer}
        with_unreadable_sources: {type: integer}
        sessions_left_out: {type: integer}
    Hosts:
      type: object
      required: [schema, now, total, next, hosts]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        total: {type: integer, description: "How many there are on all pages."}
        next: {type: string, nullable: true, description: "The path and query of the next page."}
        hosts: {type: array, items: {$ref: '#/components/schemas/Host'}}
    Host:
      type: object
      required: [name, state, presence, version, last_seen, login, reads, lost, unreadable, sessions_left_out]
      properties:
        name: {type: string}
        state: {type: string, enum: [reporting, degraded, silent, away]}
        presence: {type: string, enum: [always, sleeps, short-lived]}
        version: {type: string}
        last_seen: {type: string, format: date-time}
        login: {type: string, description: "The database user that it belongs to, or empty if unknown."}
        reads: {type: object, nullable: true, additionalProperties: {type: integer}, description: "Its sources, counted by format. Null if unknown."}
        lost: {type: integer, description: "Sources that it used to read and no longer can."}
        unreadable: {type: integer, description: "Sources that its last cycle could not read."}
        sessions_left_out: {type: integer, description: "Sessions that it did not share for their number."}
    HostShare:
      type: object
      required: [name, count, last_seen, ended]
      properties:
        name: {type: string}
        count: {type: integer}
        last_seen: {type: string, format: date-time}
        ended: {type: boolean, description: "The condition no longer holds there."}
    Failure:
      type: object
      nullable: true
      required: [at, message, current]
      properties:
        at: {type: string, format: date-time}
        message: {type: string}
        current: {type: boolean, description: "No cycle has finished since."}
    Findings:
      type: object
      required: [schema, now, total, next, findings]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        total: {type: integer, description: "How many there are on all pages."}
        next: {type: string, nullable: true, description: "The path and query of the next page."}
        findings: {type: array, items: {$ref: '#/components/schemas/Finding'}}
    OneFinding:
      type: object
      required: [schema, now, finding]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        finding: {$ref: '#/components/schemas/Finding'}
    Sessions:
      type: object
      required: [schema, now, total, next, sessions]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        total: {type: integer, description: "How many there are on all pages."}
        next: {type: string, nullable: true, description: "The path and query of the next page."}
        sessions: {type: array, items: {$ref: '#/components/schemas/Session'}}
    Proposals:
      type: object
      required: [schema, now, total, next, proposals, branch]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        total: {type: integer, description: "How many there are on all pages."}
        next: {type: string, nullable: true, description: "The path and query of the next page."}
        proposals: {type: array, items: {$ref: '#/components/schemas/Proposal'}}
        branch: {$ref: '#/components/schemas/Branch'}
    OneProposal:
      type: object
      required: [schema, now, proposal, branch]
      properties:
        schema: {type: integer, enum: [1]}
        now: {type: string, format: date-time}
        proposal: {$ref: '#/components/schemas/ProposalInFull'}
        branch: {$ref: '#/components/schemas/Branch'}
    Finding:
      type: object
      required: [id, kind, severity, title, count, first_seen, last_seen, hours, sessions, location, evidence, remedy, command, status, turn, mute, resolution, history, analysis, fix, parts]
      properties:
        id: {type: string}
        kind: {type: string}
        severity: {$ref: '#/components/schemas/Severity'}
        title: {type: string}
        count: {type: integer}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        hours: {type: array, items: {$ref: '#/components/schemas/Hour'}}
        sessions: {type: array, items: {type: string}}
        location: {$ref: '#/components/schemas/Location'}
        trace: {$ref: '#/components/schemas/Trace'}
        evidence: {type: array, items: {$ref: '#/components/schemas/Evidence'}}
        lesson: {$ref: '#/components/schemas/Lesson'}
        cost: {$ref: '#/components/schemas/Cost'}
        slots: {type: array, items: {$ref: '#/components/schemas/Slot'}, description: "Absent unless it is from a log."}
        news: {type: array, items: {$ref: '#/components/schemas/Word'}, description: "The values that came with its last turn. Absent if none did."}
        remedy: {type: string}
        command: {type: string}
        status: {type: string, enum: [new, ongoing, escalating, regressed, muted, resolved]}
        turn: {$ref: '#/components/schemas/Turn'}
        mute: {$ref: '#/components/schemas/Mute'}
        resolution: {$ref: '#/components/schemas/Decision'}
        history: {type: boolean}
        analysis: {$ref: '#/components/schemas/Analysis'}
        fix: {type: string, description: "The id of its proposal, or empty."}
        parts: {type: array, items: {$ref: '#/components/schemas/Part'}}
        hosts: {type: array, items: {$ref: '#/components/schemas/HostShare'}, description: "The most first. Absent outside a fleet."}
    Lesson:
      description: What sessions did about an obstacle. Only friction has one.
      type: object
      required: [obstacle, subject, attempts]
      properties:
        obstacle: {type: string, enum: [command, module, permission, script, target, flag, file, refusal]}
        subject: {type: string}
        attempts:
          type: array
          items:
            type: object
            required: [project, agent, failed, worked]
            properties:
              project: {type: string}
              agent: {type: string}
              failed: {type: string}
              worked: {type: string}
              said: {type: string}
    Cost:
      type: object
      required: [calls, tokens, seconds]
      properties:
        calls: {type: integer}
        tokens: {type: integer}
        seconds: {type: integer}
    Effect:
      description: What has come of a merged line of agents' instructions.
      type: object
      required: [merged, before, met_before, since, met_since, failed, saved]
      properties:
        merged: {type: string, format: date-time}
        before: {type: integer}
        met_before: {type: integer}
        since: {type: integer}
        met_since: {type: integer}
        failed: {type: boolean}
        saved: {$ref: '#/components/schemas/Cost'}
    Slot:
      type: object
      required: [name, many, values]
      properties:
        name: {type: string}
        many: {type: boolean, description: "It has had over 16 values, and keeps none."}
        values: {type: array, items: {$ref: '#/components/schemas/Value'}}
    Value:
      type: object
      required: [text, count, first_seen, last_seen]
      properties:
        text: {type: string}
        count: {type: integer}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        was: {type: string, description: "The id of the finding that stood for this value alone. Absent if none did."}
    Word:
      type: object
      required: [slot, text]
      properties:
        slot: {type: string}
        text: {type: string, description: "Empty if the slot has come to have too many values."}
    Hour:
      type: object
      required: [start, count]
      properties:
        start: {type: string, format: date-time}
        count: {type: integer}
    Location:
      type: object
      nullable: true
      required: [function, file, line]
      properties:
        function: {type: string}
        file: {type: string}
        line: {type: integer}
    Trace:
      type: object
      description: "One occurrence of a crash. Absent from other findings."
      required: [causes]
      properties:
        causes: {type: array, items: {$ref: '#/components/schemas/Cause'}, description: "The root first."}
        omitted_causes: {type: integer}
    Cause:
      type: object
      required: [role, type, message, frames]
      properties:
        role: {type: string, enum: [root, wrapper, context, related]}
        type: {type: string}
        message: {type: string}
        frames: {type: array, items: {$ref: '#/components/schemas/Frame'}, description: "Innermost first."}
    Frame:
      type: object
      required: [function, file, line, in_app]
      properties:
        function: {type: string}
        file: {type: string}
        line: {type: integer}
        in_app: {type: boolean}
        omitted_above: {type: integer, description: "How many frames are left out before this one."}
    Evidence:
      type: object
      required: [id, path, offset, line, text]
      properties:
        id: {type: string}
        path: {type: string}
        offset: {type: integer}
        line: {type: integer}
        time: {type: string, format: date-time}
        text: {type: string}
        host: {type: string, description: "Absent outside a fleet."}
        before: {type: array, items: {type: string}}
    Turn:
      type: object
      required: [status, at]
      properties:
        status: {type: string}
        at: {type: string, format: date-time}
    Decision:
      type: object
      nullable: true
      required: [by, at, reason]
      properties:
        by: {type: string}
        host: {type: string, description: "Where it was decided. Absent outside a fleet."}
        at: {type: string, format: date-time}
        reason: {type: string}
    Mute:
      type: object
      nullable: true
      required: [by, at, reason, until, rule]
      properties:
        by: {type: string}
        host: {type: string, description: "Where it was decided. Absent outside a fleet."}
        at: {type: string, format: date-time}
        reason: {type: string}
        until: {type: string, format: date-time, nullable: true}
        rule: {type: string}
    Analysis:
      type: object
      nullable: true
      required: [cause, next_step, confidence, quotes, harmless, model]
      properties:
        cause: {type: string}
        next_step: {type: string}
        confidence: {type: string, enum: [low, medium, high]}
        quotes: {type: array, items: {$ref: '#/components/schemas/Quote'}}
        harmless: {type: boolean}
        model: {type: string}
    Quote:
      type: object
      required: [evidence, text]
      properties:
        evidence: {type: string}
        text: {type: string}
    Part:
      type: object
      required: [sessions, severity, title, count, first_seen, last_seen, remedy, command]
      properties:
        host: {type: string, description: "Absent outside a fleet."}
        sessions: {type: array, items: {type: string}}
        severity: {$ref: '#/components/schemas/Severity'}
        title: {type: string}
        count: {type: integer}
        first_seen: {type: string, format: date-time}
        last_seen: {type: string, format: date-time}
        remedy: {type: string}
        command: {type: string}
    Session:
      type: object
      required: [id, agent, version, parent, state, project, folder, branch, title, last_active, activity, partial, health, tokens, below, resumes, command]
      properties:
        id: {type: string}
        host: {type: string, description: "Absent outside a fleet."}
        agent: {type: string, enum: [claude, codex, copilot, gemini, opencode]}
        version: {type: string}
        parent: {type: string}
        state: {type: string, enum: [working, waiting, idle, stalled, died, ended]}
        project: {type: string}
        folder: {type: string}
        branch: {type: string}
        title: {type: string}
        last_active: {type: string, format: date-time}
        activity: {type: string}
        wait: {$ref: '#/components/schemas/Wait'}
        terminal: {$ref: '#/components/schemas/Terminal'}
        limit: {$ref: '#/components/schemas/Limit'}
        partial: {type: boolean}
        health: {$ref: '#/components/schemas/Health'}
        tokens: {$ref: '#/components/schemas/Tokens'}
        below: {$ref: '#/components/schemas/Below'}
        resumes: {$ref: '#/components/schemas/Resumes'}
        repaired_as: {type: string}
        requests:
          type: object
          required: [first, last]
          properties:
            first: {type: string}
            last: {type: string}
        started: {type: string, format: date-time}
        obstacles: {type: array, items: {type: string}}
        command: {type: string}
    Wait:
      type: object
      description: "Absent unless it is a root session that waits for its person."
      required: [kind, since, text]
      properties:
        kind: {type: string, enum: [approval, question, finished]}
        since: {type: string, format: date-time}
        text: {type: string}
    Limit:
      type: object
      description: "Absent unless a usage limit stopped the session's last turn."
      required: [ends, finding]
      properties:
        ends: {type: string, format: date-time}
        finding: {type: string}
    Terminal:
      type: object
      description: "Absent unless it is known where the session is open."
      properties:
        pane: {type: string}
        socket: {type: string}
        pid: {type: integer}
    Health:
      type: object
      required: [score, status, risks, should_checkpoint, context_fill, calls, failures, reads, repeated_reads, name_searches, text_searches, files_modified, compactions]
      properties:
        score: {type: integer, minimum: 0, maximum: 100}
        status: {type: string, enum: [healthy, warning, degraded]}
        risks: {type: array, items: {type: string}}
        should_checkpoint: {type: boolean}
        context_fill: {type: number}
        calls: {type: integer}
        failures: {type: integer}
        reads: {type: integer}
        repeated_reads: {type: integer}
        name_searches: {type: integer}
        text_searches: {type: integer}
        files_modified: {type: integer}
        compactions: {type: integer}
    Tokens:
      type: object
      required: [input, cached, output]
      properties:
        input: {type: integer}
        cached: {type: integer}
        output: {type: integer}
    Below:
      type: object
      required: [sessions, calls, failures]
      properties:
        sessions: {type: integer}
        calls: {type: integer}
        failures: {type: integer}
    Resumes:
      type: object
      required: [met_open_call, calls, lost]
      properties:
        met_open_call: {type: integer}
        calls: {type: integer}
        lost: {type: integer}
    Proposal:
      type: object
      required: [id, finding, fault, title, state, reason, verified, created, changed]
      properties:
        id: {type: string, description: "The hash of the exact change."}
        finding: {type: string}
        fault: {type: string}
        title: {type: string}
        state: {type: string, enum: [pending, approved, pushed, merged, deployed, withdrawing, withdrawn, rejected, closed, stale]}
        reason: {type: string}
        verified: {type: boolean}
        created: {type: string, format: date-time}
        changed: {type: string, format: date-time}
        repository: {type: string, description: "Absent for the one under [fix]."}
        effect: {$ref: '#/components/schemas/Effect'}
    ProposalInFull:
      type: object
      required: [id, finding, fault, title, state, reason, verified, created, changed, evidence, why, model, base, diff, proof, audit]
      properties:
        id: {type: string, description: "The hash of the exact change."}
        finding: {type: string}
        fault: {type: string}
        title: {type: string}
        state: {type: string, enum: [pending, approved, pushed, merged, deployed, withdrawing, withdrawn, rejected, closed, stale]}
        reason: {type: string}
        verified: {type: boolean}
        created: {type: string, format: date-time}
        changed: {type: string, format: date-time}
        repository: {type: string, description: "Absent for the one under [fix]."}
        effect: {$ref: '#/components/schemas/Effect'}
        evidence: {type: string}
        why: {type: string}
        model: {type: string}
        base: {type: string}
        diff: {type: string}
        proof: {$ref: '#/components/schemas/Proof'}
        audit: {type: array, items: {$ref: '#/components/schemas/Move'}}
    Proof:
      type: object
      required: [problem, sandbox, steps, already_failing, flaky]
      properties:
        problem: {type: string}
        sandbox: {type: string}
        steps: {type: array, items: {$ref: '#/components/schemas/Step'}}
        already_failing: {type: array, items: {type: string}}
        flaky: {type: array, items: {type: string}}
        changed_assertions: {type: array, items: {type: string}}
    Step:
      type: object
      required: [name, passed, seconds, output]
      properties:
        name: {type: string}
        passed: {type: boolean}
        seconds: {type: number}
        output: {type: string}
    Move:
      type: object
      required: [by, at, reason, state, via]
      properties:
        by: {type: string}
        host: {type: string, description: "Where it was decided. Absent outside a fleet."}
        at: {type: string, format: date-time}
        reason: {type: string}
        state: {type: string, enum: [pending, approved, pushed, merged, deployed, withdrawing, withdrawn, rejected, closed, stale]}
        via: {type: string}
    Branch:
      type: object
      required: [name, pull_request, checks, patch, fetch, problem, synced_at]
      properties:
        repository: {type: string, description: "Absent for the one under [fix]."}
        others: {type: array, items: {$ref: '#/components/schemas/Branch'}, description: "The branches of further repositories."}
        name: {type: string}
        pull_request: {type: string}
        checks: {type: string}
        patch: {type: string}
        fetch: {type: string}
        problem: {type: string}
        troubles:
          description: Failed checks, conflicts and stale fixes. Absent if there are none.
          type: array
          items:
            type: object
            required: [id, kind, text, fix, finding, since]
            properties:
              id: {type: string}
              kind: {type: string, enum: [check, conflict, stale]}
              text: {type: string}
              fix: {type: string}
              finding: {type: string}
              since: {type: string, format: date-time}
        synced_at: {type: string, format: date-time, nullable: true}
