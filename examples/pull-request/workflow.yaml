name: topospread
on: pull_request
permissions:
  contents: read
  pull-requests: write # for the comment. GitHub gives a fork's run only read access.
concurrency:
  group: topospread-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request as it would be merged. Its first parent, HEAD^1, is the target branch.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Install topospread
        run: go install github.com/topospread/topospread/cmd/topospread@latest
      # GitHub's runners have helm and kustomize.
      - name: Annotate, and fail if anything got worse
        run: |
          echo 'topospread could not compare this change. The log of the job says why.' >"$RUNNER_TEMP/answer.md"
          topospread verify --build --base HEAD^1 -o github --summary "$RUNNER_TEMP/answer.md" .
      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/answer.md" >>"$GITHUB_STEP_SUMMARY"
      - name: Keep one comment up to date
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true # a comment that cannot be written fails no pull request
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.number }}
        run: |
          cd "$RUNNER_TEMP"
          { echo '<!-- topospread -->'; cat answer.md; } >comment.md
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- topospread -->"))) | .id'
          ids=$(gh api "$ISSUES/$NUMBER/comments" --paginate --jq "$ours")
          if [[ $ids ]]; then
            gh api --silent --method PATCH "$ISSUES/comments/${ids%%$'\n'*}" --field body=@comment.md
          elif ! grep -q '^Against .*\*\*no verdict has changed\*\*' answer.md; then
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi
