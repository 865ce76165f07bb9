def record(completion):
    print("traced", completion.choices[0].finish_reason)
