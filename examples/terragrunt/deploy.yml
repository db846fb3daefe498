# A reviewed pipeline for Terragrunt on GitHub Actions. See docs/guides/terragrunt.md.
# It plans every unit, waits until a person approves the plans and their repairs, and applies.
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
  TG_TF_PATH: tf
  TG_NON_INTERACTIVE: 'true'
  TG_PARALLELISM: '4'
  # `tf heal history` reads this file to learn which units Terragrunt skipped.
  TG_REPORT_FILE: reports/terragrunt.json
  TERRAFORM_VERSION: 1.15.5
  TERRAGRUNT_VERSION: 1.0.6
  ARM_USE_OIDC: 'true'
  ARM_TENANT_ID: ${{ vars.ARM_TENANT_ID }}
  ARM_CLIENT_ID: ${{ vars.ARM_CLIENT_ID }}
  ARM_SUBSCRIPTION_ID: ${{ vars.ARM_SUBSCRIPTION_ID }}

# Plan files and errored.tfstate hold secrets. Anybody who can download the artifacts can read those secrets.
# Each artifact's name has the attempt's number in it, so that a rerun replaces no artifact.
# A job that saves plans outputs that number, so that the next job downloads the right plans.
# "Re-run all jobs" removes the artifacts of earlier attempts. Download the reports and any errored.tfstate first.
# `timeout` interrupts Terragrunt before the job times out, so that no state is left locked.
# TF_HEAL_DEADLINE cannot do that here, because it starts anew in each unit.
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
      - uses: gruntwork-io/terragrunt-action@v3
        with: { tg_version: '${{ env.TERRAGRUNT_VERSION }}', tf_path: tf }
      - uses: OWNER/tf-heal@COMMIT
      # The job's summary shows each unit's repairs to the reviewer.
      - name: Plan
        run: |
          case "$LOCK_ID" in *[!0-9A-Za-z-]*) echo 'A lock id has only letters, digits and dashes.' >&2; exit 1 ;; esac
          mkdir reports && export TF_HEAL_REPORT="$PWD/reports/"
          exec timeout --signal=INT 50m terragrunt run --all --out-dir="$PWD/plans" -- \
            plan ${LOCK_ID:+"--heal-allow=state-locked:$LOCK_ID"}
        env:
          LOCK_ID: ${{ inputs.lock-id }}
      - uses: actions/upload-artifact@v7
        with: { name: 'plans-${{ github.run_attempt }}', path: plans, include-hidden-files: true, retention-days: 7 }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: 'plan-reports-${{ github.run_attempt }}', path: reports }
      - if: always()
        run: tf heal history reports/

  # This job fails if any unit stops, because Terragrunt then skips the units that depend on the stopped unit.
  apply:
    needs: plan
    environment: production
    runs-on: ubuntu-latest
    timeout-minutes: 60
    outputs:
      attempt: ${{ github.run_attempt }}
      kept: ${{ steps.next.outputs.kept }}
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_version: '${{ env.TERRAFORM_VERSION }}', terraform_wrapper: false }
      - uses: gruntwork-io/terragrunt-action@v3
        with: { tg_version: '${{ env.TERRAGRUNT_VERSION }}', tf_path: tf }
      - uses: OWNER/tf-heal@COMMIT
      - uses: actions/download-artifact@v8
        with: { name: 'plans-${{ needs.plan.outputs.attempt }}', path: plans }
      # A unit that needs approval keeps its follow-up plan as next/UNIT/tfplan.tfplan.
      - name: Apply
        run: |
          mkdir reports && export TF_HEAL_REPORT="$PWD/reports/"
          exec timeout --signal=INT 50m terragrunt run --all --out-dir="$PWD/plans" -- \
            apply --heal-plan-out="$PWD/next/tfplan.tfplan"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: apply-reports-${{ github.run_attempt }}
          include-hidden-files: true
          path: |
            reports
            **/errored.tfstate
      - id: next
        if: always()
        run: if test -d next; then echo kept=true >> "$GITHUB_OUTPUT"; fi
      - if: failure() && steps.next.outputs.kept == 'true'
        uses: actions/upload-artifact@v7
        with:
          { name: 'next-plans-${{ github.run_attempt }}', path: next, include-hidden-files: true, retention-days: 7 }
      - if: always()
        run: tf heal history reports/

  # This job applies only the follow-up plans. To apply the units that were skipped, run the whole pipeline again.
  apply-rest:
    needs: apply
    if: failure() && needs.apply.outputs.kept == 'true'
    environment: production
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: hashicorp/setup-terraform@v4
        with: { terraform_version: '${{ env.TERRAFORM_VERSION }}', terraform_wrapper: false }
      - uses: gruntwork-io/terragrunt-action@v3
        with: { tg_version: '${{ env.TERRAGRUNT_VERSION }}', tf_path: tf }
      - uses: OWNER/tf-heal@COMMIT
      - uses: actions/download-artifact@v8
        with: { name: 'next-plans-${{ needs.apply.outputs.attempt }}', path: next }
      - name: Apply
        run: |
          mkdir reports && export TF_HEAL_REPORT="$PWD/reports/"
          mapfile -d '' units < <(cd next && find . -name tfplan.tfplan -printf '--filter=%h\0')
          exec timeout --signal=INT 50m terragrunt run --all --out-dir="$PWD/next" "${units[@]}" -- apply
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: apply-rest-reports-${{ github.run_attempt }}
          include-hidden-files: true
          path: |
            reports
            **/errored.tfstate
      - if: always()
        run: tf heal history reports/
