name: Set up tf
description: Puts tf on PATH. tf runs terraform, and repairs known Azure failures. Needs Node 20.19 or later.
inputs:
  cache:
    description: >-
      Whether to reuse a cached build of tf. Any job on this branch or on the default branch can write to that cache.
      If you do not trust all of those jobs, set this to false, and tf is built in this job.
    default: 'true'
runs:
  using: composite
  steps:
    # The key is a hash of tf's files. hashFiles sees only the workspace, and a ref such as a tag can move.
    - id: source
      shell: bash
      run: |
        hash=$(node "$GITHUB_ACTION_PATH/scripts/hash-source.js")
        echo "key=tf-heal-$hash" >> "$GITHUB_OUTPUT"
    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/tf-heal/package/tf.cjs
        key: ${{ steps.source.outputs.key }}
    - if: steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm ci --include=dev --ignore-scripts --no-audit --no-fund
        npm run build:single
        mkdir -p "$RUNNER_TEMP/tf-heal/package"
        cp build/tf.cjs "$RUNNER_TEMP/tf-heal/package/tf.cjs"
    # Saved now, and not when the job ends: the job's later steps could change the file.
    - if: inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/tf-heal/package/tf.cjs
        key: ${{ steps.source.outputs.key }}
    # npm makes the links, or on Windows a launcher for each shell. It downloads nothing.
    - shell: bash
      run: |
        cd "$RUNNER_TEMP/tf-heal"
        echo '{ "name": "tf-heal", "bin": { "tf": "tf.cjs", "tf-heal": "tf.cjs" } }' > package/package.json
        npm install --prefix . --install-links=false --offline --no-audit --no-fund ./package
        echo "$RUNNER_TEMP/tf-heal/node_modules/.bin" >> "$GITHUB_PATH"
