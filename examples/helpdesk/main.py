from orders import answer
from tickets import draft_reply, label, summarise

TICKET = "I ordered a kettle last week (order 1042) and it has not arrived."

if __name__ == "__main__":
    label(TICKET)
    summarise(TICKET)
    answer(TICKET)
    draft_reply(TICKET)
