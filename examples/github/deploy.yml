# A reviewed pipeline for GitHub Actions. See docs/guides/reviewed-pipeline.md.
# It plans, waits until a person approves the plan and its repairs, and applies.
# Give the production environment required reviewers. Without them, nothing waits for an approval.
# Replace OWNER/tf-heal@COMMIT with the repository where you keep tf, pinned to a commit.
name: deploy
on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      lock-id:
        description: The id of a state lock to release. Give it only if the run that took the lock has ended.
concurrency: production
permissions:
  contents: read
  id-token: write
env:
  TF_HEAL: reviewed
  TF_HEAL_DEADLINE: 50m
  TF_HEAL_REPORT: report.json
  TERRAFORM_VERSION: 1.15.5
  ARM_USE_OIDC: 'true'
  ARM_TENANT_ID: ${{ vars.ARM_TENANT_ID }}
  ARM_CLIENT_ID: ${{ vars.ARM_CLIENT_ID }}
  ARM_SUBSCRIPTION_ID: ${{ vars.ARM_SUBSCRIPTION_ID }}

# Plan files and errored.tfstate hold secrets. Anybody who can download the artifacts can read those secrets.
# Each artifact's name has the attempt's number in it, so that a rerun replaces no artifact.
# A job that saves a plan outputs that number, so that the next job downloads the right plan.
# "Re-run all jobs" removes the artifacts of earlier attempts. Download the report and any errored.tfstate first.
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_version: '${{ env.TERRAFORM_VERSION }}', terraform_wrapper: false }
      - uses: OWNER/tf-heal@COMMIT
      - run: exec tf init -input=false
      # The job's summary shows the repairs to the reviewer.
      - name: Plan
        run: |
          case "$LOCK_ID" in *[!0-9A-Za-z-]*) echo 'A lock id has only letters, digits and dashes.' >&2; exit 1 ;; esac
          exec tf plan -input=false -out=tfplan ${LOCK_ID:+"--heal-allow=state-locked:$LOCK_ID"}
        env:
          LOCK_ID: ${{ inputs.lock-id }}
      - uses: actions/upload-artifact@v7
        with: { name: 'plan-${{ github.run_attempt }}', path: tfplan, retention-days: 7 }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: 'plan-report-${{ github.run_attempt }}', path: report.json }

  apply:
    needs: plan
    environment: production
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      attempt: ${{ github.run_attempt }}
      outcome: ${{ steps.tf.outputs.outcome }}
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_version: '${{ env.TERRAFORM_VERSION }}', terraform_wrapper: false }
      - uses: OWNER/tf-heal@COMMIT
      - uses: actions/download-artifact@v8
        with: { name: 'plan-${{ needs.plan.outputs.attempt }}' }
      - run: exec tf init -input=false
      - id: tf
        run: exec tf apply -input=false --heal-plan-out=next.tfplan tfplan
        continue-on-error: true
      - name: Fail, unless a follow-up plan was kept
        run: case "$OUTCOME" in ok | healed) ;; needs-approval) test -f next.tfplan ;; *) exit 1 ;; esac
        env:
          OUTCOME: ${{ steps.tf.outputs.outcome }}
      - if: steps.tf.outputs.outcome == 'needs-approval'
        uses: actions/upload-artifact@v7
        with: { name: 'next-plan-${{ github.run_attempt }}', path: next.tfplan, retention-days: 7 }
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: apply-report-${{ github.run_attempt }}
          path: |
            report.json
            errored.tfstate

  apply-rest:
    needs: apply
    if: needs.apply.outputs.outcome == 'needs-approval'
    environment: production
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_version: '${{ env.TERRAFORM_VERSION }}', terraform_wrapper: false }
      - uses: OWNER/tf-heal@COMMIT
      - uses: actions/download-artifact@v8
        with: { name: 'next-plan-${{ needs.apply.outputs.attempt }}' }
      - run: exec tf init -input=false
      - run: exec tf apply -input=false next.tfplan
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: apply-rest-report-${{ github.run_attempt }}
          path: |
            report.json
            errored.tfstate
