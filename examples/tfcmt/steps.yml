# Steps for a GitHub workflow such as ../github/deploy.yml, with TF_HEAL=reviewed. Keep tfcmt.yaml at the repository's
# root, and put tfcmt and show-plan.sh on PATH. tfcmt needs GITHUB_TOKEN, with the permission pull-requests: write.
plan:
  # The log may hold an error that a listed repair cures. So the comment is made from the plan file, and not the log.
  - id: plan
    shell: bash
    run: exec tf plan -input=false -no-color -out=tfplan 2> >(tee plan.log >&2)
  - run: tfcmt plan -- show-plan.sh tfplan
  - if: failure() && steps.plan.outcome == 'failure'
    run: |
      tfcmt plan -- sh -c 'echo "Error: The plan failed."; cat plan.log; exit 1'
apply:
  - run: exec tfcmt apply -- tf apply -input=false -no-color tfplan
