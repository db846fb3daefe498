# A reviewed pipeline for Azure Pipelines. See docs/guides/reviewed-pipeline.md.
# It plans, waits until a person approves the plan and its repairs, and applies.
# Give the production environment an approval check. Without that check, nothing waits for an approval.
# In the variable group, define ARM_TENANT_ID, ARM_CLIENT_ID, ARM_SUBSCRIPTION_ID, the secret clientSecret, and tfSource.
# tfSource is a git URL or a tarball of tf. Keep install.yml and keep.yml beside this file.
trigger: [main]
parameters:
  - name: lockId
    displayName: The id of a state lock to release. Give it only if the run that took the lock has ended.
    type: string
    # The default is a space, because an empty default would make the form require a value. The plan step removes spaces.
    default: ' '
pool:
  vmImage: ubuntu-latest
variables:
  - group: terraform
  - { name: TF_HEAL, value: reviewed }
  - { name: TF_HEAL_DEADLINE, value: 50m }
  - { name: TF_HEAL_REPORT, value: report.json }
  - { name: TERRAFORM_VERSION, value: 1.15.5 }
  # An artifact cannot be replaced, so its name has the attempt's number in it.
  # A stage that saves a plan outputs that number, so that the next stage reads the right plan.
  - { name: attempt, value: $(System.StageAttempt)-$(System.JobAttempt) }

# Plan files and errored.tfstate hold secrets. Anybody who can download the artifacts can read those secrets.
stages:
  - stage: plan
    jobs:
      - job: plan
        steps:
          - template: install.yml
          # The run's summary shows the repairs to the reviewer.
          - bash: |
              LOCK_ID=${LOCK_ID// /}
              case "$LOCK_ID" in *[!0-9A-Za-z-]*) echo 'A lock id has only letters, digits and dashes.' >&2; exit 1 ;; esac
              tf init -input=false && exec tf plan -input=false -out=tfplan ${LOCK_ID:+"--heal-allow=state-locked:$LOCK_ID"}
            env:
              LOCK_ID: ${{ parameters.lockId }}
              ARM_CLIENT_SECRET: $(clientSecret)
          - publish: tfplan
            artifact: plan-$(attempt)
          - template: keep.yml

  - stage: apply
    jobs:
      - deployment: apply
        variables:
          planAttempt: $[ stageDependencies.plan.plan.outputs['keep.attempt'] ]
        environment: production
        timeoutInMinutes: 60
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                - template: install.yml
                - bash: exec tf init -input=false
                  env:
                    ARM_CLIENT_SECRET: $(clientSecret)
                - bash: exec tf apply -input=false --heal-plan-out=next.tfplan "$PLAN"
                  name: tf
                  continueOnError: true
                  env:
                    PLAN: $(Pipeline.Workspace)/plan-$(planAttempt)/tfplan
                    ARM_CLIENT_SECRET: $(clientSecret)
                - bash: case "$OUTCOME" in ok | healed) ;; needs-approval) test -f next.tfplan ;; *) exit 1 ;; esac
                  displayName: Fail, unless a follow-up plan was kept
                  env:
                    OUTCOME: $(tf.tfHealOutcome)
                - publish: next.tfplan
                  artifact: next-plan-$(attempt)
                  condition: and(succeeded(), eq(variables['tf.tfHealOutcome'], 'needs-approval'))
                - template: keep.yml

  - stage: apply_rest
    # The name of a deployment job's output has the job's name twice, hence apply.apply.
    condition: and(succeeded(), eq(dependencies.apply.outputs['apply.apply.tf.tfHealOutcome'], 'needs-approval'))
    jobs:
      - deployment: apply_rest
        variables:
          planAttempt: $[ stageDependencies.apply.apply.outputs['apply.keep.attempt'] ]
        environment: production
        timeoutInMinutes: 60
        strategy:
          runOnce:
            deploy:
              steps:
                - checkout: self
                - template: install.yml
                - bash: tf init -input=false && exec tf apply -input=false "$PLAN"
                  env:
                    PLAN: $(Pipeline.Workspace)/next-plan-$(planAttempt)/next.tfplan
                    ARM_CLIENT_SECRET: $(clientSecret)
                - template: keep.yml
