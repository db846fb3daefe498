# The last steps of each job. They run even if the job failed.
# They publish the report and any errored.tfstate, and output the attempt's number for the next stage.
steps:
  - bash: |
      echo "##vso[task.setvariable variable=attempt;isOutput=true]$ATTEMPT"
      mkdir -p "$AGENT_TEMPDIRECTORY/kept"
      for file in report.json errored.tfstate; do test ! -f "$file" || cp "$file" "$AGENT_TEMPDIRECTORY/kept"; done
    name: keep
    displayName: Collect the report and any errored.tfstate
    condition: always()
    env:
      ATTEMPT: $(attempt)
  - publish: $(Agent.TempDirectory)/kept
    artifact: $(System.StageName)-report-$(attempt)
    condition: always()
